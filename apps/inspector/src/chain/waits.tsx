import { printable, type Wait } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { conditionOf } from '../condition';
import { useOverview } from '../node/overview';
import { ActorLink, LinkedText, RangeLinks } from '../parts/links';
import { Table } from '../parts/table';

export function Waits({
  chain,
  waits,
}: {
  readonly chain: string;
  readonly waits: readonly Wait[];
}): ReactNode {
  if (waits.length === 0) return <p className="faded">Every transaction is finalized.</p>;
  return (
    <Table
      stacks
      rows={waits}
      keyOf={({ level, start }) => `${level} ${start}`}
      columns={[
        {
          title: 'Transactions',
          width: 170,
          cell: ({ start, end }) => <RangeLinks {...{ chain, start, end }} />,
        },
        { title: 'Not yet', width: 90, cell: ({ level }) => level },
        { title: 'Why', className: 'wraps', cell: (wait) => <Reason chain={chain} wait={wait} /> },
      ]}
    />
  );
}

/** The rule that a transaction waits on, and any trouble of the actor that applies that rule. */
export function Reason({
  chain,
  wait: { reason, actor },
}: {
  readonly chain: string;
  readonly wait: Wait;
}): ReactNode {
  const running = useOverview().actors.find(({ address }) => address === actor);
  const { tone, trouble } = running ? conditionOf(running) : { tone: '', trouble: null };
  return (
    <>
      <LinkedText chain={chain} text={reason} />
      {running && trouble && (
        <span className={`${tone} toned`}>
          {' '}
          <ActorLink address={running.address} /> {trouble.verdict}: {printable(trouble.detail)}
        </span>
      )}
    </>
  );
}
