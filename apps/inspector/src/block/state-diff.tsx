import type { Diff } from '@pawl/protocol';
import { useMemo, type ReactNode } from 'react';
import { counted } from '../format';
import type { Loaded } from '../node/use-loaded';
import { TakeJson } from '../parts/json-tree';
import { KeyLink } from '../parts/links';
import { Empty, Panel, Pending } from '../parts/panel';
import { PageSteps } from '../parts/pager';
import { Table } from '../parts/table';
import { linkTo, type Params } from '../routing/views';
import { Written } from '../state/written';

const PAGE_KEYS = 25;

/** Pawl's own keys begin with a zero byte, and would fill the first page. */
function appKeysFirst(a: string, b: string): number {
  return Number(a[0] === '\0') - Number(b[0] === '\0') || (a < b ? -1 : 1);
}

interface DiffProps {
  readonly chain: string;
  readonly params: Params<'chains'>;
  readonly diff: Pick<Loaded<Diff>, 'value' | 'error'>;
}

export function StateDiff({ chain, params, diff: { value: diff, error } }: DiffProps): ReactNode {
  const keys = useMemo(() => Object.keys(diff ?? {}).sort(appKeysFirst), [diff]);
  const { writes: from = 0 } = params;
  const linkToPage = (writes: number | undefined): string => linkTo('chains', { ...params, writes });
  const aside = diff && keys.length > 0 && (
    <>
      <TakeJson what="the diff" file={`${chain}-block-${params.block}-diff.json`} value={diff} />
      <PageSteps from={from} size={PAGE_KEYS} total={keys.length} linkTo={linkToPage} />
    </>
  );
  return (
    <Panel title="State diff" aside={aside}>
      {!diff && <Pending error={error} part="The diff" />}
      {diff && from >= keys.length && (
        <Empty title={from > 0 ? `It wrote only ${counted(keys.length, 'key')}` : 'It wrote nothing'} />
      )}
      <Table
        stacks
        rows={keys.slice(from, from + PAGE_KEYS)}
        keyOf={(key) => key}
        columns={[
          { title: 'Key', className: 'wraps', cell: (key) => <KeyLink chain={chain} name={key} /> },
          { title: 'Last value', className: 'wraps', cell: (key) => <Written value={diff?.[key] ?? null} /> },
        ]}
      />
    </Panel>
  );
}
