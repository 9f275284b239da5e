import type { ArchiveFile } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { bytes, count } from '../format';
import type { TabProps } from '../frame/chain-frame';
import { TabHeading } from '../frame/tab-heading';
import { useOverview } from '../node/overview';
import { LIVE, useAnswer } from '../node/use-loaded';
import { ActorTrouble } from '../parts/troubles';
import { OffsetLink } from '../parts/links';
import { Badge, Empty, Facts, Panel, Pending } from '../parts/panel';
import { Pager } from '../parts/pager';
import { Table } from '../parts/table';
import { linkTo } from '../routing/views';
import { StoreTrouble } from './object-store';

export function ArchiveView({
  chain: { name: chain, kind, archivedTo },
  params: { below },
}: TabProps<'archive'>): ReactNode {
  const { objectStore } = useOverview();
  const { value: page, error } = useAnswer('archive', { chain, below }, { ...LIVE, keep: true });
  const pages = {
    Newest: below !== undefined && linkTo('archive', { chain }),
    Older: page && page.next !== null && linkTo('archive', { chain, below: page.next }),
  };
  function place({ isOnDisk, isUploaded, isGivenUp }: ArchiveFile): ReactNode {
    if (isGivenUp) return <Badge tone="bad">given up as lost</Badge>;
    if (isUploaded)
      return <Badge tone="good">{isOnDisk ? 'on disk, and uploaded' : 'in the object store'}</Badge>;
    if (!isOnDisk) return <Badge tone="warn">moved away: cold storage</Badge>;
    return <Badge tone="quiet">{objectStore ? 'on disk, waits for upload' : 'on disk'}</Badge>;
  }
  return (
    <>
      <TabHeading chain={chain} title="archive">
        {kind === 'sequenced' && <Facts of={{ 'transactions archived': count(archivedTo) }} />}
      </TabHeading>
      <ActorTrouble address={`${chain}/pruner`} />
      <StoreTrouble />
      <Panel title="Archive files" aside={<Pager to={pages} />}>
        {!page && <Pending error={error} part="The files" />}
        {page?.files.length === 0 && (
          <Empty title="There is no archive file here">
            Old events move to one once they are finalized, and the newer ones take{' '}
            <code>archive.keepBytes</code>.
          </Empty>
        )}
        <Table
          stacks
          rows={page?.files ?? []}
          keyOf={({ name }) => name}
          columns={[
            { title: 'File', className: 'mono soft wraps', cell: ({ name }) => name },
            {
              title: 'Offsets',
              width: 190,
              cell: ({ first, last }) => (
                <>
                  <OffsetLink offset={first} />–<OffsetLink offset={last} />
                </>
              ),
            },
            { title: 'Events take', width: 100, className: 'number', cell: (file) => bytes(file.bytes) },
            { title: 'Where', width: 210, cell: place },
          ]}
        />
      </Panel>
    </>
  );
}
