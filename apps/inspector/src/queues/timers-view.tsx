import type { TimerRow } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { dateAndClock, duration } from '../format';
import type { TabProps } from '../frame/chain-frame';
import { TabHeading } from '../frame/tab-heading';
import { LIVE, useAnswer } from '../node/use-loaded';
import { FoldedJson } from '../parts/json-tree';
import { KeyLink, LinkedText, NumberLink } from '../parts/links';
import { Empty, Notice, Panel, Pending } from '../parts/panel';
import { Pager } from '../parts/pager';
import { Table } from '../parts/table';
import { linkTo } from '../routing/views';

export function TimersView({
  chain: { name: chain, size },
  params: { from },
}: TabProps<'timers'>): ReactNode {
  const { value: page, error } = useAnswer('timers', { chain, from }, { ...LIVE, keep: true });
  const { now = 0, timers = [], next = null, obstacle } = page ?? {};
  const pages = {
    Soonest: from !== undefined && linkTo('timers', { chain }),
    Later: next !== null && linkTo('timers', { chain, from: next }),
  };
  const due = ({ at }: TimerRow): ReactNode =>
    at > now ? `in ${duration(at - now)}` : <span className="warn toned">{duration(now - at)} ago</span>;
  const data = ({ data, record }: TimerRow): ReactNode =>
    data === undefined ? <KeyLink chain={chain} name={record} text="Open it" /> : <FoldedJson value={data} />;
  return (
    <>
      <TabHeading chain={chain} title="timers" />
      {obstacle && (
        <Notice tone="warn" title="Timers wait">
          <LinkedText chain={chain} text={obstacle} />
        </Notice>
      )}
      <Panel title="Timers that are set" aside={<Pager to={pages} />}>
        {!page && <Pending error={error} part="The timers" />}
        {page && timers.length === 0 && (
          <Empty title={from === undefined ? 'No timer is set' : 'No later timer is set'}>
            An app sets one with <code>ctx.schedule</code>.
          </Empty>
        )}
        <Table
          stacks
          rows={timers}
          keyOf={({ key }) => key}
          columns={[
            {
              title: 'Key',
              className: 'wraps',
              cell: ({ key, record }) => <KeyLink chain={chain} name={record} text={key} />,
            },
            { title: 'Time', width: 176, className: 'soft', cell: ({ at }) => dateAndClock(at) },
            { title: 'Due', width: 112, cell: due },
            {
              title: 'Set at index',
              width: 96,
              className: 'number',
              cell: ({ setting }) =>
                setting < size ? <NumberLink chain={chain} kind="tx" number={setting} /> : setting,
            },
            { title: 'Data', width: 200, className: 'wraps', cell: data },
          ]}
        />
      </Panel>
    </>
  );
}
