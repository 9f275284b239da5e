import { canonicalJson, type PastWrite, type SearchStep, type StateValue } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { clockOrDay } from '../format';
import { ask } from '../node/requests';
import { useSearch } from '../node/use-search';
import { NumberLink } from '../parts/links';
import { Empty, MissingPart, Panel } from '../parts/panel';
import { SearchProgress } from '../parts/search-progress';
import { Pager } from '../parts/pager';
import { Table } from '../parts/table';
import { linkTo, type Params } from '../routing/views';
import { Writer, Written } from './written';

/** The search stops once it has this many. */
const ENOUGH_WRITES = 20;

interface KeyHistoryProps {
  readonly chain: string;
  readonly params: Params<'state'>;
  readonly name: string;
  readonly current: StateValue | undefined;
}

/** The writes of a key, newest first. The list stands still, so that a busy key's rows can be clicked. */
export function KeyHistory({
  chain,
  params: { block, index, all },
  name: key,
  current,
}: KeyHistoryProps): ReactNode {
  const [round, setRound] = useState(0);
  const search = useSearch<SearchStep>(`${block} ${index} ${all} ${round}`, async (sofar) => {
    const from = sofar?.next ?? { block, index };
    const step = await ask('history', {
      chain,
      key,
      ...from,
      whole: all && from.block === block,
    });
    const found = [...(sofar?.found ?? []), ...step.found];
    return {
      found: { ...step, found },
      isDone: found.length >= ENOUGH_WRITES || !step.next || step.gap !== null,
      pauses: step.isRemote,
    };
  });
  const { found = [], next, gap } = search.value ?? {};
  const isNewest = block === undefined && index === undefined;
  const isStale =
    isNewest &&
    current &&
    search.value &&
    (found[0] || next === null) &&
    canonicalJson(found[0]?.value ?? null) !== canonicalJson(current.value);
  const controls = (
    <>
      {isStale && (
        <button className="small" onClick={() => setRound(round + 1)}>
          Show newer writes
        </button>
      )}
      <Pager
        to={{
          Newest: !isNewest && linkTo('state', { chain, key }),
          Older:
            search.progress === 'done' && !gap && next
              ? linkTo('state', { chain, key, ...next, all: next.block === block ? all : undefined })
              : false,
        }}
      />
    </>
  );

  function writer(write: PastWrite): ReactNode {
    const earlier =
      write.skipsEarlier &&
      linkTo('state', { chain, key, block: write.block, index: write.by as number, all: true });
    return (
      <>
        <Writer chain={chain} write={write} />
        {earlier && (
          <small>
            <a href={earlier}>and earlier ones in this block</a>
          </small>
        )}
      </>
    );
  }
  return (
    <Panel title="Writes" className="writes" aside={controls}>
      {found.length === 0 && next === null && (
        <Empty title={isNewest ? 'Nothing has ever written this key' : 'It has no earlier write'} />
      )}
      <Table
        stacks
        rows={found}
        keyOf={(write) => `${write.block} ${write.by}`}
        columns={[
          {
            title: 'Block',
            width: 88,
            className: 'number',
            cell: (write) => <NumberLink chain={chain} kind="block" number={write.block} />,
          },
          { title: 'Time', width: 104, className: 'faded optional', cell: ({ time }) => clockOrDay(time) },
          { title: 'By', width: 210, className: 'wraps', cell: writer },
          { title: 'Value', className: 'wraps', cell: ({ value }) => <Written value={value} /> },
        ]}
      />
      {gap && <MissingPart part="Older writes" of={gap} />}
      <SearchProgress search={search}>
        {next && (
          <>
            It has come back to <NumberLink chain={chain} kind="block" number={next.block} isNamed />.
          </>
        )}
      </SearchProgress>
    </Panel>
  );
}
