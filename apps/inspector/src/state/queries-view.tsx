import { printable, type Json, type QueryAnswer } from '@pawl/protocol';
import { useEffect, useState, type FormEvent, type ReactNode } from 'react';
import { counted } from '../format';
import type { TabProps } from '../frame/chain-frame';
import { TabHeading } from '../frame/tab-heading';
import { useOverview } from '../node/overview';
import { ask, clientOf } from '../node/requests';
import { useLoaded, type Loaded } from '../node/use-loaded';
import { JsonPanel } from '../parts/json-panel';
import { LongText } from '../parts/long-text';
import { Empty, Loading, Notice, Panel, Pending } from '../parts/panel';
import { go } from '../routing/navigation';
import { linkTo } from '../routing/views';

/** A query only reads, so a link that names one runs it. */
export function QueriesView({
  chain: { name: chain, app },
  params: { name, args = '{}' },
}: TabProps<'queries'>): ReactNode {
  const { stopped } = useOverview();
  const { value: listed, error } = useLoaded(`queries ${app?.version}`, () => ask('queries', { chain }));
  const names = listed?.names ?? [];
  const answer = useLoaded(
    name !== undefined && names.length > 0 ? `${name} ${args}` : null,
    async () => clientOf(chain).query(name as string, parseArguments(args)) as Promise<QueryAnswer>,
    // A query that has run out of time would do so again.
    { retries: false },
  );
  function run(chosen: string, typed: string): void {
    if (chosen === name && typed === args) answer.again();
    else go(linkTo('queries', { chain, name: chosen, args: typed }));
  }
  return (
    <>
      <TabHeading chain={chain} title="queries" />
      {!listed && <Pending error={error} part="The queries" />}
      {listed && names.length === 0 && (
        <Empty title={listed.names ? 'The app has no queries' : 'No app runs here'}>
          {stopped
            ? "A query runs the app's code, which is not in the data directory. Start the node to run one. "
            : ''}
          {app && (
            <>
              You can still browse the <a href={linkTo('state', { chain })}>state</a>.
            </>
          )}
        </Empty>
      )}
      {names.length > 0 && (
        <div className="pair top-aligned">
          <Panel title="Query">
            <QueryForm names={names} name={name} args={args} onRun={run} />
          </Panel>
          <Result name={name} answer={answer} />
        </div>
      )}
    </>
  );
}

function parseArguments(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch (error) {
    throw new Error(`The argument is not JSON: ${(error as Error).message}`, { cause: error });
  }
}

interface QueryFormProps {
  readonly names: readonly string[];
  readonly name: string | undefined;
  readonly args: string;
  onRun(name: string, args: string): void;
}

function QueryForm({ names, name, args, onRun }: QueryFormProps): ReactNode {
  const given = { name: names.find((each) => each === name) ?? (names[0] as string), args };
  const [draft, setDraft] = useState(given);
  useEffect(() => setDraft(given), [given.name, args]);
  function submit(event: FormEvent): void {
    event.preventDefault();
    onRun(draft.name, draft.args.trim() || '{}');
  }
  return (
    <form className="query" onSubmit={submit}>
      <label>
        Name
        <select
          name="name"
          value={draft.name}
          onChange={({ target }) => setDraft({ ...draft, name: target.value })}
        >
          {names.map((each) => (
            <option key={each} value={each}>
              {printable(each)}
            </option>
          ))}
        </select>
      </label>
      <label>
        Argument, as JSON
        <textarea
          name="args"
          className="mono"
          rows={6}
          value={draft.args}
          onChange={({ target }) => setDraft({ ...draft, args: target.value })}
          spellCheck={false}
          onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) =>
            key === 'Enter' && (ctrlKey || metaKey) && currentTarget.form?.requestSubmit()
          }
        />
      </label>
      <button className="primary">Run</button>
    </form>
  );
}

function Result({
  name,
  answer: { value, error },
}: {
  readonly name: string | undefined;
  readonly answer: Loaded<QueryAnswer>;
}): ReactNode {
  if (value && !error) {
    const aside = value.executedTo > 0 && `after ${counted(value.executedTo, 'transaction')}`;
    return (
      <JsonPanel
        title="Result"
        what="the result"
        file="result.json"
        value={value.result}
        aside={<span>{aside}</span>}
      />
    );
  }
  return (
    <Panel title="Result">
      {name === undefined && (
        <Empty title="Choose a query, and run it">It reads the state, and changes nothing.</Empty>
      )}
      {name !== undefined && !error && <Loading />}
      {error && (
        <Notice tone="bad" title="The query failed">
          <LongText text={error.message} />
        </Notice>
      )}
    </Panel>
  );
}
