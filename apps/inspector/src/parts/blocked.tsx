import { printable, type Blocked } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count } from '../format';
import { links } from '../route';
import { Notice } from './panel';

export function BlockedNotice({ blocked }: { readonly blocked: Blocked | null }): ReactNode {
  if (!blocked) return null;
  const { level, block, source, reason } = blocked;
  return (
    <Notice tone="warn" title={`Cross-${level} is held before block ${count(block)}`}>
      {source && (
        <>
          It depends on log {source.logIndex} in block {count(source.block)} of{' '}
          <a href={links.chain(source.chain)}>{source.chain}</a> ·{' '}
        </>
      )}
      {printable(reason)}
    </Notice>
  );
}
