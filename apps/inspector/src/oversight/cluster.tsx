import { printable, type ClusterStatus } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { bytes, count, counted } from '../format';
import { useOverview } from '../node/overview';
import { Badge, Facts, Notice, Panel } from '../parts/panel';
import { Table } from '../parts/table';

type Member = ClusterStatus['members'][number] & { readonly position: number };

export function Cluster(): ReactNode {
  const { cluster, stopped, watermarks } = useOverview();
  if (!cluster)
    return (
      <Panel title="Cluster">
        <p className="soft">
          {stopped ? 'Members are listed in etcd, so a stopped node knows none.' : 'This node runs alone.'}
        </p>
      </Panel>
    );
  const { name, role, leader, lag, tailBytes, members, trouble } = cluster;
  const newest = Math.max(watermarks.low + lag, ...members.map(({ offset }) => offset));
  function roleOf({ url, readOnly }: Member): ReactNode {
    if (readOnly) return <Badge tone="quiet">replica</Badge>;
    return url !== null && url === leader ? (
      <Badge tone="good">leader</Badge>
    ) : (
      <Badge tone="quiet">standby</Badge>
    );
  }
  return (
    <Panel title="Cluster">
      {trouble !== null && (
        <Notice tone="warn" title="The cluster has trouble">
          {printable(trouble)}
        </Notice>
      )}
      {leader === null && (
        <Notice tone="warn" title="No leader is known">
          Writes wait until a standby has taken the lead.
        </Notice>
      )}
      <Facts
        of={{
          name: printable(name),
          'this node': role === 'leader' ? role : `${role}, ${counted(lag, 'event')} behind`,
          'journal in etcd': bytes(tailBytes),
        }}
      />
      <Table<Member>
        stacks
        rows={members.map((member, position) => ({ ...member, position }))}
        keyOf={({ position }) => position}
        columns={[
          {
            title: 'Member',
            className: 'mono wraps',
            cell: ({ url }) => printable(url ?? 'without an address'),
          },
          { title: 'Role', width: 110, cell: roleOf },
          {
            title: 'Offset',
            width: 150,
            className: 'number',
            cell: ({ offset }) => count(offset),
          },
          {
            title: 'Behind by',
            width: 100,
            className: 'number',
            cell: ({ offset }) => count(newest - offset),
          },
        ]}
      />
    </Panel>
  );
}
