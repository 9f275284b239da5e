import { printable, type WitnessedLog, type Witnessing, type WitnessStanding } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count, counted } from '../format';
import type { TabProps } from '../frame/chain-frame';
import { TabHeading } from '../frame/tab-heading';
import { useOverview } from '../node/overview';
import { LIVE, useAnswer } from '../node/use-loaded';
import { Lines } from '../parts/long-text';
import { Badge, Empty, Facts, Panel, Pending } from '../parts/panel';
import { Table } from '../parts/table';

const LOGS = { txs: ['Transaction log', 'transaction'], blocks: ['Block log', 'block'] } as const;

export function WitnessesView({ chain: { name: chain } }: TabProps<'witnesses'>): ReactNode {
  const { value: witnessing, error } = useAnswer('witnesses', { chain }, LIVE);
  const { stopped } = useOverview();
  const { quorum = null, logs = [] } = witnessing ?? {};
  const hasAny = quorum !== null || logs.some(({ witnessed }) => witnessed);
  return (
    <>
      <TabHeading chain={chain} title="witnesses">
        {quorum !== null && <Facts of={{ quorum: printable(quorum) }} />}
      </TabHeading>
      {!witnessing && <Pending error={error} part="The witnesses" />}
      {witnessing && !hasAny && (
        <Empty
          title={stopped ? 'The journal holds no cosignature of this chain' : 'The chain has no witnesses'}
        >
          The setting <code>witnesses</code> has others cosign its checkpoints.
        </Empty>
      )}
      {witnessing && hasAny && (
        <>
          <Standings witnessing={witnessing} />
          <div className="pair">
            {logs.map((log) => (
              <Log key={log.log} {...log} />
            ))}
          </div>
        </>
      )}
    </>
  );
}

function Standings({ witnessing: { witnesses, logs } }: { readonly witnessing: Witnessing }): ReactNode {
  const { stopped } = useOverview();
  const size = (cosigned: number | null): string => (cosigned === null ? '–' : count(cosigned));
  function standing(witness: WitnessStanding): ReactNode {
    if (witness.trouble !== null) return <span className="warn toned">{printable(witness.trouble)}</span>;
    const isCurrent = logs.every(({ log, signed }) => (witness[log] ?? 0) >= signed);
    return (
      <Badge tone={isCurrent ? 'good' : 'quiet'}>
        {isCurrent ? 'has cosigned all' : 'has yet to cosign the newest'}
      </Badge>
    );
  }
  return (
    <Panel title="Witnesses">
      {witnesses.length === 0 && (
        <Empty title="This node does not ask them">
          {stopped ? 'It is not running. ' : ''}Below are the cosignatures that it has stored.
        </Empty>
      )}
      <Table
        stacks
        rows={witnesses}
        keyOf={({ name }) => name}
        columns={[
          { title: 'Name', width: 180, cell: ({ name }) => printable(name) },
          { title: 'Transactions', width: 110, className: 'number', cell: ({ txs }) => size(txs) },
          { title: 'Blocks', width: 90, className: 'number', cell: ({ blocks }) => size(blocks) },
          { title: 'Standing', className: 'wraps', cell: standing },
        ]}
      />
    </Panel>
  );
}

function Log({ log, signed, witnessed }: WitnessedLog): ReactNode {
  const [title, entry] = LOGS[log];
  const waiting = signed - (witnessed?.size ?? 0);
  const aside =
    waiting > 0 ? (
      <Badge tone="warn">{counted(waiting, `${entry} waits`, `${entry}s wait`)} for a quorum</Badge>
    ) : (
      witnessed && <Badge tone="good">all has a quorum</Badge>
    );
  return (
    <Panel title={title} aside={aside}>
      {witnessed ? <Lines text={witnessed.checkpoint} /> : <Empty title="No checkpoint has a quorum yet" />}
    </Panel>
  );
}
