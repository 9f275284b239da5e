import { Component, type ReactNode } from 'react';
import { NotFound } from '../parts/panel';
import { linkTo } from '../routing/views';

interface BoundaryProps {
  /** With another, the view is tried again. */
  readonly route: object;
  readonly children: ReactNode;
}

/** Keeps the header at work when a view cannot draw an answer. React offers this only to a class. */
export class ViewBoundary extends Component<BoundaryProps, { readonly failure: string | null }> {
  override state = { failure: null as string | null };

  static getDerivedStateFromError(error: unknown): ViewBoundary['state'] {
    return { failure: String(error) };
  }

  override componentDidUpdate({ route }: BoundaryProps): void {
    if (route !== this.props.route && this.state.failure !== null) this.setState({ failure: null });
  }

  override render(): ReactNode {
    if (this.state.failure === null) return this.props.children;
    return (
      <NotFound title="This view cannot be drawn" back={linkTo('system')}>
        {`The node's answer is not what the page expects. If the node was upgraded, reload the page. (${this.state.failure})`}
      </NotFound>
    );
  }
}
