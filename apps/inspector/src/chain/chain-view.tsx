import type { Overview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count } from '../format';
import { LatestEvents } from '../journal/latest-events';
import { useKeys } from '../keys';
import { useAnswer } from '../node/use-loaded';
import { BlockedNotice } from '../parts/blocked';
import { CommitLatency, Throughput } from '../parts/meters';
import { Badge, Empty, Facts, Failure, Notice, Panel, submitCommand } from '../parts/panel';
import { go, links, numberIn, type Route } from '../route';
import { BlockLine } from './block-line';
import { JourneyPage } from './journey';
import { levelOf, LEVELS } from './levels';
import { Listing } from './listings';
import { BatchPage, BlockPage } from './signed';

const EVERY_MS = 1000;
const SLOTS = 300;

export type ChainStatus = Overview['chains'][number];

interface ViewProps {
  readonly route: Route;
  readonly overview: Overview;
}

export function ChainView({ route, overview }: ViewProps): ReactNode {
  const { chains } = overview;
  const position = route.subject ? chains.findIndex(({ name }) => name === route.subject) : 0;
  const chain = chains[position];
  const move = (by: number): void => go(links.chain((chains[position + by] ?? chain)?.name));
  useKeys({ j: () => move(1), k: () => move(-1) });

  return (
    <div className="with-list">
      <nav className="list" aria-label="Chains">
        {(['sequenced', 'followed'] as const).map((kind) => {
          const ofKind = chains.filter((each) => each.kind === kind);
          return (
            <div key={kind} hidden={ofKind.length === 0}>
              <h2>{kind === 'sequenced' ? 'Sequenced' : 'Followed'}</h2>
              {ofKind.map(({ name, heads, paused }) => (
                <a
                  key={name}
                  href={links.chain(name)}
                  aria-current={name === chain?.name ? 'page' : undefined}
                >
                  <i
                    className={`dot ${heads.blocked || paused ? 'warn' : overview.stopped ? 'quiet' : 'good'}`}
                  />
                  {name}
                </a>
              ))}
            </div>
          );
        })}
      </nav>
      {chain ? (
        <ChainPage key={chain.name} chain={chain} route={route} overview={overview} />
      ) : (
        <Empty title="This node has no such chain">Choose one from the list.</Empty>
      )}
    </div>
  );
}

function ChainPage(props: ViewProps & { readonly chain: ChainStatus }): ReactNode {
  const { chain, route, overview } = props;
  const { tx } = route.query;
  const [block, batch] = [numberIn(route.query.block), numberIn(route.query.batch)];
  if (tx !== undefined) return <JourneyPage key={tx} chain={chain} query={tx} stopped={overview.stopped} />;
  if (block !== undefined) return <BlockPage key={block} chain={chain} number={block} />;
  if (batch !== undefined) return <BatchPage key={batch} chain={chain} number={batch} />;
  return <Summary {...props} />;
}

function Summary({ chain, route, overview }: ViewProps & { readonly chain: ChainStatus }): ReactNode {
  const { name, kind, size, origin, archivedTo, paused } = chain;
  const below = { blocks: numberIn(route.query.blocks), batches: numberIn(route.query.batches) };
  const { value: detail, error } = useAnswer(
    'chain',
    { chain: name, ...below },
    overview.stopped ? null : EVERY_MS,
  );
  return (
    <div className="chain">
      <div className="heading">
        <h1>{name}</h1>
        {paused && <Badge tone="warn">paused</Badge>}
        <Facts
          of={
            kind === 'followed'
              ? { kind: 'followed EVM chain' }
              : { origin, transactions: count(size), archived: count(archivedTo) }
          }
        />
        <a className="button" href={links.journal({ chain: name })}>
          Its events
        </a>
      </div>
      <Failure error={error} />
      {detail && (
        <>
          <Panel title="Heads" aside={<Legend />}>
            {detail.line.length > 0 ? (
              <BlockLine detail={detail} chains={overview.chains} />
            ) : (
              <Empty title="No block has been read yet">
                The <a href={links.actor(`${name}/chain-monitor`)}>chain-monitor</a> says why.
              </Empty>
            )}
            <BlockedNotice blocked={detail.chain.heads.blocked} />
          </Panel>
          {kind === 'sequenced' && !overview.stopped && size === 0 && (
            <Notice tone="quiet" title="Nothing has been submitted yet">
              Send a transaction, and a block follows: <code>{submitCommand(name)}</code>
            </Notice>
          )}
          {kind === 'sequenced' && !overview.stopped && (
            <div className="meters">
              <Throughput samples={detail.samples} slots={slotsFor(detail.samples.length)} />
              <CommitLatency samples={detail.samples} slots={slotsFor(detail.samples.length)} />
            </div>
          )}
          {kind === 'followed' && <LatestEvents overview={overview} chain={name} />}
          {kind === 'sequenced' && (
            <div className="pair">
              <Listing
                title="Blocks"
                items={detail.blocks}
                isNewest={below.blocks === undefined}
                linkTo={(block) => links.chain(name, { block })}
                linkBelow={(blocks) => links.chain(name, { ...below, blocks })}
                status={(block) => levelOf(detail.chain.heads, block)}
              />
              <Listing
                title="Batches"
                items={detail.batches}
                isNewest={below.batches === undefined}
                linkTo={(batch) => links.chain(name, { batch })}
                linkBelow={(batches) => links.chain(name, { ...below, batches })}
              />
            </div>
          )}
        </>
      )}
    </div>
  );
}

/** The charts widen a minute at a time. */
function slotsFor(samples: number): number {
  return Math.min(60 * Math.max(1, Math.ceil(samples / 60)), SLOTS);
}

function Legend(): ReactNode {
  return (
    <span className="legend">
      {LEVELS.toReversed().map((level) => (
        <span key={level}>
          <i className={`swatch ${level}`} /> {level}
        </span>
      ))}
      <span>
        <i className="swatch held" /> held by a message
      </span>
    </span>
  );
}
