import { printable, type Blocked } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count } from '../format';
import { LogLink } from '../parts/links';
import { Notice } from '../parts/panel';

export function BlockedNotice({ blocked }: { readonly blocked: Blocked | null }): ReactNode {
  if (!blocked) return null;
  const { level, block, source, reason } = blocked;
  return (
    <Notice tone="warn" title={`Cross-${level} is held before block ${count(block)}`}>
      {source && (
        <>
          It depends on <LogLink {...source} /> ·{' '}
        </>
      )}
      {printable(reason)}
    </Notice>
  );
}
