import { printable, type Findings, type Hit } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count, shortHash } from '../format';
import { ask } from '../node/requests';
import { useSearch } from '../node/use-search';
import { Heading, NotFound, Panel } from '../parts/panel';
import { SearchProgress } from '../parts/search-progress';
import { Redirect } from '../routing/navigation';
import { linkTo, type Params } from '../routing/views';
import { keyFromText } from '../parts/key-text';

/** A text that names one thing leads straight to it. */
export function SearchView({ chain, q = '' }: Params<'search'>): ReactNode {
  const text = keyFromText(q);
  const search = useSearch<Findings>(text ? JSON.stringify([chain, text]) : null, async (sofar) => {
    const { hits, next } = await ask('find', { chain, text, ...sofar?.next });
    return { found: { hits: [...hits, ...(sofar?.hits ?? [])], next }, isDone: next === null };
  });
  const hits = search.value?.hits.map(describe) ?? [];
  const [first] = hits;
  const isDone = !text || search.progress === 'done';
  if (isDone && first && hits.length === 1) return <Redirect to={first.link} />;
  if (isDone && !first)
    return (
      <NotFound
        title="Nothing matches"
        back={linkTo('chains', { chain })}
        more={
          text && (
            <>
              If it is a key that was deleted,{' '}
              <a href={linkTo('state', { chain, key: text })}>look for its past writes</a>.
            </>
          )
        }
      >
        {`${q && `Nothing is named "${q.slice(0, 200)}". `}Search for a transaction's id or index, the number or hash of a block or batch, a key or its beginning, an offset, a chain or an actor.`}
      </NotFound>
    );
  return (
    <div className="page narrow">
      <Heading title="Search" />
      <Panel
        title="Matches"
        aside={
          <span>
            for <code>{printable(q.slice(0, 80))}</code>
          </span>
        }
      >
        <ul className="hits">
          {hits.map(({ link, name, place }, i) => (
            <li key={link}>
              <a href={link} ref={i === 0 ? focus : undefined}>
                <b>{printable(name)}</b> <span className="faded">{place}</span>
              </a>
            </li>
          ))}
        </ul>
        <SearchProgress search={search}>
          {search.value && 'Blocks and batches are read one by one, newest first.'}
        </SearchProgress>
      </Panel>
    </div>
  );
}

/** So that Enter takes the first match. */
const focus = (link: HTMLElement | null): void => link?.focus();

function describe(hit: Hit): { link: string; name: string; place: string } {
  const chain = 'chain' in hit ? hit.chain : undefined;
  const on = (link: string, name: string): ReturnType<typeof describe> => ({
    link,
    name,
    place: chain ? `on ${chain}` : '',
  });
  switch (hit.kind) {
    case 'transaction':
      return on(linkTo('chains', { chain, tx: String(hit.number) }), `Transaction ${count(hit.number)}`);
    case 'block':
      return on(linkTo('chains', { chain, block: hit.number }), `Block ${count(hit.number)}`);
    case 'batch':
      return on(linkTo('chains', { chain, batch: hit.number }), `Batch ${count(hit.number)}`);
    case 'held':
      return on(linkTo('mempool', { chain, id: hit.text }), `Held transaction ${shortHash(hit.text)}`);
    case 'key':
      return on(linkTo('state', { chain, key: hit.text }), `Key ${hit.text}`);
    case 'prefix':
      return on(linkTo('state', { chain, prefix: hit.text }), `Keys that begin with ${hit.text}`);
    case 'event':
      return on(linkTo('journal', { at: hit.number }), `Event at offset ${count(hit.number)}`);
    case 'chain':
      return on(linkTo('chains', { chain: hit.text }), `Chain ${hit.text}`);
    case 'actor':
      return on(linkTo('actors', { address: hit.text }), `Actor ${hit.text}`);
  }
}
