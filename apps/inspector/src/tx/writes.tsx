import { PAGE_SIZES, type HistoryPlace, type Json, type PastWrite } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count, counted } from '../format';
import { useAnswer } from '../node/use-loaded';
import { Changes } from '../parts/changes';
import { isBranch } from '../parts/json-tree';
import { KeyLink, NumberLink } from '../parts/links';
import { Empty, isMissing, MissingPart, Panel, Pending } from '../parts/panel';
import { SearchProgress } from '../parts/search-progress';
import { PageSteps } from '../parts/pager';
import { Table } from '../parts/table';
import { linkTo, type Params } from '../routing/views';
import { Writer, Written } from '../state/written';
import { useEarlierWrites, type EarlierWrites } from './use-earlier-writes';

interface WritesProps {
  readonly chain: string;
  readonly params: Params<'chains'>;
  /** The transaction's block and index. */
  readonly place: HistoryPlace;
  readonly hasReverted: boolean;
}

/** Each key that a transaction wrote, with its value before and after. */
export function Writes({ chain, params, place, hasReverted }: WritesProps): ReactNode {
  const { writes: from = 0 } = params;
  const { value: answer, error } = useAnswer('writes', { chain, tx: place.index, from });
  const page = isMissing(answer) ? undefined : answer;
  const search = useEarlierWrites(chain, place, from, page);
  const earlier = search.value;
  const total = page?.total ?? 0;
  const linkToPage = (writes: number | undefined): string => linkTo('chains', { ...params, writes });
  return (
    <Panel
      title="What it wrote"
      aside={<PageSteps from={from} size={PAGE_SIZES.writes} total={total} linkTo={linkToPage} />}
    >
      {!answer && <Pending error={error} part="The writes" />}
      {isMissing(answer) && <MissingPart part="The writes" of={answer} />}
      {page?.writes.length === 0 && (
        <Empty title={from > 0 ? `It wrote only ${counted(total, 'key')}` : 'It wrote nothing'} />
      )}
      <Table
        stacks
        rows={page?.writes ?? []}
        keyOf={({ key }) => key}
        columns={[
          { title: 'Key', className: 'wraps', cell: ({ key }) => <KeyLink chain={chain} name={key} /> },
          {
            title: 'Before',
            className: 'wraps',
            cell: ({ key }) => <Before chain={chain} name={key} earlier={earlier} />,
          },
          {
            title: 'After',
            className: 'wraps',
            cell: ({ key, value }) => <After value={value} before={earlier?.writes.get(key)} />,
          },
        ]}
      />
      {hasReverted && total > 0 && (
        <p className="footnote">
          The revert undid all but these: what the app wrote before its last savepoint, and Pawl's own
          bookkeeping.
        </p>
      )}
      {earlier?.gap && <MissingPart part="Some earlier values" of={earlier.gap} />}
      {Boolean(page?.writes.length) && (
        <SearchProgress search={search}>
          {earlier?.next && (
            <>
              Some of these keys have no earlier write back to{' '}
              <NumberLink chain={chain} kind="block" number={earlier.next.block} isNamed />.
            </>
          )}
        </SearchProgress>
      )}
    </Panel>
  );
}

function Before({
  chain,
  name,
  earlier,
}: {
  readonly chain: string;
  readonly name: string;
  readonly earlier: EarlierWrites | undefined;
}): ReactNode {
  const write = earlier?.writes.get(name);
  if (write)
    return (
      <>
        <Written value={write.value} absent="absent" />
        <small className="faded">
          {write.value === null ? 'deleted' : 'set'} by <Writer chain={chain} write={write} />
        </small>
      </>
    );
  if (earlier?.next === null) return <Written value={null} absent="absent" />;
  if (!earlier?.gap) return <span className="faded">not found yet</span>;
  return (
    <span className="faded">
      unknown: it has no write after block {count(earlier.next.block)}, where history has a gap
    </span>
  );
}

/** Of a value that was changed in part, the fields that differ are shown too. */
function After({
  value,
  before,
}: {
  readonly value: Json;
  readonly before: PastWrite | undefined;
}): ReactNode {
  return (
    <>
      <Written value={value} />
      {isBranch(value) && isBranch(before?.value) && (
        <Changes before={before.value} after={value} label="What differs" />
      )}
    </>
  );
}
