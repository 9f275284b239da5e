import { printable } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { linkTo } from '../routing/views';

/** A key or a prefix, with each folder that it lies in as a link. */
export function Folders({ chain, path }: { readonly chain: string; readonly path: string }): ReactNode {
  const parts = path.match(/[^/]*\/|[^/]+$/g) ?? [];
  return (
    <nav className="folders mono" aria-label="Folders">
      <a href={linkTo('state', { chain })}>All keys</a>{' '}
      {parts.map((part, i) =>
        i === parts.length - 1 ? (
          <b key={i}>{printable(part)}</b>
        ) : (
          <a key={i} href={linkTo('state', { chain, prefix: parts.slice(0, i + 1).join('') })}>
            {printable(part)}
          </a>
        ),
      )}
    </nav>
  );
}
