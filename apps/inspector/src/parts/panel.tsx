import { printable } from '@pawl/protocol';
import type { ReactNode } from 'react';
import type { Tone } from '../condition';

interface Titled {
  readonly title: string;
  readonly children?: ReactNode;
}

export function Panel({
  title,
  aside,
  className = '',
  children,
}: Titled & { readonly aside?: ReactNode; readonly className?: string }): ReactNode {
  return (
    <section className={`panel ${className}`} aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div className="aside">{aside}</div>
      </header>
      <div className="content">{children}</div>
    </section>
  );
}

/** Stands where there is nothing yet, and says what to do about it. */
export function Empty({ title, command, children }: Titled & { readonly command?: string }): ReactNode {
  return (
    <div className="empty">
      <b>{title}</b>
      {children && <p>{children}</p>}
      {command && <code>{command}</code>}
    </div>
  );
}

export function Notice({ tone, title, children }: Titled & { readonly tone: Tone }): ReactNode {
  return (
    <p className={`notice ${tone}`} role={tone === 'quiet' || tone === 'good' ? undefined : 'alert'}>
      <b>{title}</b>
      <span>{children}</span>
    </p>
  );
}

export function Failure({ error }: { readonly error: Error | undefined }): ReactNode {
  if (!error) return null;
  return (
    <Notice tone="bad" title={error.name === 'VerificationError' ? 'Verification failed' : 'Cannot be shown'}>
      {printable(error.message)}
    </Notice>
  );
}

export function Badge({ tone, children }: { readonly tone: Tone; readonly children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Facts({ of }: { readonly of: Readonly<Record<string, ReactNode>> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function submitCommand(chain: string): string {
  return `curl -d hello ${location.origin}/v1/chains/${chain}/txs`;
}
