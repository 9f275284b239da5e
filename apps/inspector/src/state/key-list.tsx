import type { KeyRow } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { bytes } from '../format';
import type { TabProps } from '../frame/chain-frame';
import { TabHeading } from '../frame/tab-heading';
import { LIVE, useAnswer } from '../node/use-loaded';
import { FoldedJson } from '../parts/json-tree';
import { KeyLink } from '../parts/links';
import { Empty, Failure, Loading, Panel } from '../parts/panel';
import { Pager } from '../parts/pager';
import { Table } from '../parts/table';
import { go } from '../routing/navigation';
import { linkTo } from '../routing/views';
import { Folders } from './folders';
import { keyFromText, keyToText } from '../parts/key-text';

export function KeyList({ chain: { name: chain, app }, params }: TabProps<'state'>): ReactNode {
  const { prefix = '', from, flat } = params;
  const { value: page, error } = useAnswer('keys', { chain, prefix, from, flat }, LIVE);
  const filter = (form: FormData): void =>
    go(linkTo('state', { chain, flat, prefix: keyFromText(form.get('prefix') as string) }));
  const controls = (
    <>
      <span className="switch">
        <a className="button" href={linkTo('state', { chain, prefix })} aria-current={!flat}>
          Folders
        </a>
        <a
          className="button"
          href={linkTo('state', { chain, prefix, flat: true })}
          aria-current={flat === true}
        >
          Flat
        </a>
      </span>
      <Pager
        to={{
          First: from !== undefined && linkTo('state', { chain, prefix, flat }),
          Next: page && page.next !== null && linkTo('state', { chain, prefix, flat, from: page.next }),
        }}
      />
    </>
  );

  function name(row: KeyRow): ReactNode {
    if ('key' in row) return <KeyLink chain={chain} name={row.key} />;
    return (
      <a className="mono folder" href={linkTo('state', { chain, prefix: row.folder })}>
        {keyToText(row.folder)}
      </a>
    );
  }
  function value(row: KeyRow): ReactNode {
    if ('folder' in row)
      return (
        <span className="faded">
          {row.isReserved ? "Pawl's own keys, for timers and the inbox" : 'a folder of keys'}
        </span>
      );
    if (row.value !== undefined) return <FoldedJson value={row.value} />;
    return <a href={linkTo('state', { chain, key: row.key })}>Open its {bytes(row.bytes)}</a>;
  }
  return (
    <>
      <TabHeading chain={chain} title="state">
        <form className="row" action={filter}>
          <input
            key={prefix}
            className="mono"
            name="prefix"
            aria-label="Prefix"
            placeholder="Keys that begin with…"
            defaultValue={keyToText(prefix)}
            autoComplete="off"
            spellCheck={false}
          />
          <button>List</button>
        </form>
      </TabHeading>
      <Panel title="Keys" aside={controls}>
        {prefix && <Folders chain={chain} path={prefix} />}
        <Failure error={error} />
        {!page && !error && <Loading />}
        {page?.rows.length === 0 && (
          <Empty title={prefix || from ? 'No key here begins with that' : 'The state is empty'}>
            {!app && 'The chain runs no app, and only an app has state.'}
          </Empty>
        )}
        <Table
          stacks
          rows={page?.rows ?? []}
          keyOf={(row) => ('key' in row ? `key ${row.key}` : `folder ${row.folder}`)}
          columns={[
            { title: 'Key', className: 'wraps', cell: name },
            { title: 'Value', className: 'wraps', cell: value },
          ]}
        />
      </Panel>
    </>
  );
}
