import type { ReactNode } from 'react';
import { count } from '../format';
import { TabHeading } from '../frame/tab-heading';
import { Pager } from '../parts/pager';
import { linkTo } from '../routing/views';

interface NumberedProps {
  readonly chain: string;
  readonly kind: 'block' | 'batch';
  readonly number: number;
  readonly hasNext: boolean;
  readonly children?: ReactNode;
}

export function NumberedHeading({ chain, kind, number, hasNext, children }: NumberedProps): ReactNode {
  const neighbours = {
    Previous: number > 0 && linkTo('chains', { chain, [kind]: number - 1 }),
    Next: hasNext && linkTo('chains', { chain, [kind]: number + 1 }),
  };
  return (
    <TabHeading chain={chain} title={`${kind} ${count(number)}`}>
      {children}
      <Pager to={neighbours} />
    </TabHeading>
  );
}
