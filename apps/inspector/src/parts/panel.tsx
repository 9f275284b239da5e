import { printable, type Missing } from '@pawl/protocol';
import { use, type ReactNode } from 'react';
import type { Tone } from '../condition';
import { sentence } from '../format';
import { ConnectionContext } from '../node/overview';
import { usePage } from '../routing/reading-place';

interface Titled {
  readonly title: string;
  readonly children?: ReactNode;
}

interface PanelProps extends Titled {
  readonly aside?: ReactNode;
  readonly className?: string;
  /** Its height is set by its page, so a keyboard must be able to scroll it. */
  readonly scrolls?: boolean;
}

export function Panel({ title, aside, className = '', scrolls, children }: PanelProps): ReactNode {
  return (
    <section className={`panel ${className}`} aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div className="aside">{aside}</div>
      </header>
      <div className={scrolls ? 'content scrolls' : 'content'} tabIndex={scrolls ? 0 : undefined}>
        {children}
      </div>
    </section>
  );
}

interface HeadingProps extends Titled {
  /** What the subject is part of. */
  readonly within?: { readonly name: string; readonly link: string };
  /** For a view whose tab says all that a heading would. */
  readonly isHidden?: boolean;
}

export function Heading({ title, within, isHidden, children }: HeadingProps): ReactNode {
  usePage(within ? `${within.name} / ${title}` : title);
  return (
    <div className={isHidden ? 'unseen' : 'heading'}>
      <h1 tabIndex={-1}>
        {within && (
          <span>
            <a href={within.link}>{within.name}</a> /{' '}
          </span>
        )}
        {title}
      </h1>
      {children}
    </div>
  );
}

/** Stands where there is nothing yet, and says what to do about it. With `isPage`, it is all that the view has. */
export function Empty({ title, isPage, children }: Titled & { readonly isPage?: boolean }): ReactNode {
  usePage(isPage ? printable(title) : null);
  return (
    <div className="empty">
      {isPage ? <h1 tabIndex={-1}>{printable(title)}</h1> : <b>{title}</b>}
      {children && <p>{children}</p>}
    </div>
  );
}

/** For an address that names nothing. Its text may quote that address. */
export function NotFound({
  title,
  back,
  children,
  more,
}: {
  readonly title: string;
  readonly back: string;
  /** Follows the text. */
  readonly more?: ReactNode;
  readonly children: string;
}): ReactNode {
  return (
    <Empty title={title} isPage>
      {printable(children)} {more}
      <a className="button" href={back}>
        Go back to {back.slice(2).replace('/', ' / ')}
      </a>
    </Empty>
  );
}

export function Loading(): ReactNode {
  return (
    <p className="loading" aria-busy>
      {use(ConnectionContext).isOnline ? 'Reading…' : 'This is read once the node is back.'}
    </p>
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

/** `part` names what cannot be shown, where the page has other parts that can. */
export function Failure({
  error,
  part,
}: {
  readonly error: Error | undefined;
  readonly part?: string;
}): ReactNode {
  if (!error) return null;
  const isFalse = error.name === 'VerificationError';
  return (
    <Notice
      tone={isFalse ? 'bad' : 'warn'}
      title={isFalse ? 'Verification failed' : `${part ?? 'This'} cannot be shown`}
    >
      {sentence(printable(error.message))}
    </Notice>
  );
}

export const isMissing = (part: unknown): part is Missing =>
  typeof part === 'object' && part !== null && 'missing' in part;

export function MissingPart({ part, of }: { readonly part: string; readonly of: Missing }): ReactNode {
  return <Failure error={new Error(of.missing)} part={part} />;
}

/** What stands in for an answer that has not come. */
export function Pending({
  error,
  part,
}: {
  readonly error: Error | undefined;
  readonly part?: string;
}): ReactNode {
  return error ? <Failure error={error} part={part} /> : <Loading />;
}

export function Badge({ tone, children }: { readonly tone: Tone; readonly children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Facts({
  of,
  inColumns,
}: {
  readonly of: Readonly<Record<string, ReactNode>>;
  readonly inColumns?: boolean;
}): ReactNode {
  return (
    <dl className={inColumns ? 'facts columns' : 'facts'}>
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
