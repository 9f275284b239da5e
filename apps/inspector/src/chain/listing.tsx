import type { Batch, Block, Heads } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { clockOrDay, count, shortHash } from '../format';
import { NumberLink, RangeLinks } from '../parts/links';
import { Empty, Panel } from '../parts/panel';
import { Pager } from '../parts/pager';
import { Table } from '../parts/table';
import { linkTo } from '../routing/views';
import { levelOf } from './levels';

const NAMES = { block: ['Blocks', 'blocks'], batch: ['Batches', 'batches'] } as const;

interface ListingProps {
  readonly kind: 'block' | 'batch';
  /** Newest first. */
  readonly items: readonly (Batch | Block)[];
  /** Where both lists stand. */
  readonly below: { readonly chain: string; readonly blocks?: number; readonly batches?: number };
  readonly heads?: Heads;
}

export function Listing({ kind, items, below, heads }: ListingProps): ReactNode {
  const [{ chain }, [title, param]] = [below, NAMES[kind]];
  const oldest = items.at(-1)?.number ?? 0;
  const pages = {
    Newest: below[param] !== undefined && linkTo('chains', { ...below, [param]: undefined }),
    Older: oldest > 0 && linkTo('chains', { ...below, [param]: oldest }),
  };
  return (
    <Panel title={title} aside={<Pager to={pages} />}>
      {items.length === 0 && <Empty title={`There is no ${kind} here`} />}
      <Table
        rows={items}
        keyOf={({ number }) => number}
        columns={[
          {
            title: 'Number',
            width: 72,
            className: 'number',
            cell: ({ number }) => <NumberLink {...{ chain, kind, number }} />,
          },
          { title: 'Time', width: 100, className: 'faded', cell: ({ timestamp }) => clockOrDay(timestamp) },
          { title: 'Txs', width: 60, className: 'number', cell: ({ start, end }) => count(end - start) },
          {
            title: 'Indexes',
            className: 'soft',
            cell: ({ start, end }) => <RangeLinks {...{ chain, start, end }} />,
          },
          heads
            ? {
                title: 'Level',
                width: 88,
                className: 'soft optional',
                cell: ({ number }) => (
                  <>
                    <i className={`swatch ${levelOf(heads, number)}`} /> {levelOf(heads, number)}
                  </>
                ),
              }
            : {
                title: 'Hash',
                width: 116,
                className: 'mono faded optional',
                cell: ({ hash }) => shortHash(hash),
              },
        ]}
      />
    </Panel>
  );
}
