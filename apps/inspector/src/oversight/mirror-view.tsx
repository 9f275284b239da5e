import { printable, type ChainOverview, type MirrorStatus } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count, sentence } from '../format';
import type { TabProps } from '../frame/chain-frame';
import { TabHeading } from '../frame/tab-heading';
import { LinkedText, NumberLink } from '../parts/links';
import { Badge, Empty, Facts, Notice, Panel } from '../parts/panel';
import { Table } from '../parts/table';

export function MirrorView({ chain }: TabProps<'mirror'>): ReactNode {
  const { name, mirror } = chain;
  if (!mirror)
    return (
      <>
        <TabHeading chain={name} title="mirror" />
        <Empty title="The mirror does not run">
          The journal holds a copy of another node's chain. If the mirror had halted, its evidence is under{' '}
          <code>evidence/</code> in the data directory.
        </Empty>
      </>
    );
  const { halted, waiting, sources } = mirror;
  const isCutOff = sources.every(({ trouble }) => trouble !== null);
  return (
    <>
      <TabHeading chain={name} title="mirror">
        <Badge tone={halted ? 'bad' : waiting || isCutOff ? 'warn' : 'good'}>
          {halted ? 'halted' : waiting || isCutOff ? 'waiting' : 'copying'}
        </Badge>
      </TabHeading>
      {halted && (
        <Notice tone="bad" title="The mirror has halted">
          <LinkedText chain={name} text={sentence(halted.finding)} /> It serves what it had checked, and
          copies no more.
          {halted.evidence !== null && (
            <>
              {' '}
              The evidence is in <code>{printable(halted.evidence)}</code>, which{' '}
              <code>pawl verify --evidence</code> checks.
            </>
          )}
        </Notice>
      )}
      {waiting !== null && (
        <Notice tone="warn" title="The mirror waits">
          <LinkedText chain={name} text={sentence(waiting)} />
        </Notice>
      )}
      <Checks chain={chain} mirror={mirror} />
      <Panel title="Sources">
        <Table
          stacks
          rows={sources}
          keyOf={({ url }) => url}
          columns={[
            { title: 'URL', className: 'mono wraps', cell: ({ url }) => printable(url) },
            {
              title: 'Last block',
              width: 100,
              className: 'number',
              cell: ({ blocks }) => (blocks > 0 ? count(blocks - 1) : '–'),
            },
            {
              title: 'Standing',
              className: 'wraps',
              cell: ({ trouble }) =>
                trouble === null ? 'No trouble' : <span className="warn toned">{printable(trouble)}</span>,
            },
          ]}
        />
      </Panel>
    </>
  );
}

function Checks({
  chain: { name, heads },
  mirror: { executes, excused },
}: {
  readonly chain: ChainOverview;
  readonly mirror: MirrorStatus;
}): ReactNode {
  const { timeouts, outOfMemory, accepted } = excused;
  const checked = heads.localFinalized?.number;
  return (
    <Panel title="Checks">
      <Facts
        of={{
          checks: executes
            ? 'Signatures and hashes. It also runs the app again, and compares every result.'
            : 'Signatures and hashes. It has no app, so it checks no results.',
          'checked up to':
            checked === undefined ? (
              'no block yet'
            ) : (
              <NumberLink chain={name} kind="block" number={checked} isNamed />
            ),
          ...(timeouts + outOfMemory + accepted > 0 && {
            excused: `These results stand although the app did not give them here: ${timeouts} for time, ${outOfMemory} for memory, and ${accepted} accepted.`,
          }),
        }}
      />
    </Panel>
  );
}
