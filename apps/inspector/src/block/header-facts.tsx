import type { Batch, Block, PendingBlock } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { dateAndClock } from '../format';
import { RangeLinks } from '../parts/links';
import { Facts } from '../parts/panel';
import { linkTo } from '../routing/views';

const HASHES = ['hash', 'parent', 'chainHash', 'root', 'receiptsRoot', 'stateHash', 'configHash'] as const;
const SIGNED = {
  block: HASHES.filter((name) => name !== 'root'),
  batch: HASHES.slice(0, 4),
};

interface HeaderProps {
  readonly chain: string;
  readonly kind: 'block' | 'batch';
  readonly header: Block | Batch | PendingBlock;
}

/** It shows only the fields that a header of this kind signs, whatever else the node has sent. */
export function HeaderFacts({ chain, kind, header }: HeaderProps): ReactNode {
  const { number, start, end, timestamp } = header;
  const hashes = ('hash' in header ? SIGNED[kind] : []).map((name) => {
    const hash = <code>{(header as Block & Batch)[name]}</code>;
    const isLink = name === 'parent' && number > 0;
    return [
      name,
      isLink ? <a href={linkTo('chains', { chain, [kind]: number - 1 })}>{hash}</a> : hash,
    ] as const;
  });
  return (
    <Facts
      inColumns
      of={{
        time: dateAndClock(timestamp),
        indexes: <RangeLinks {...{ chain, start, end }} />,
        ...Object.fromEntries(hashes),
      }}
    />
  );
}
