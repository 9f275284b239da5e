import { inboxSources, progressOf, readIds, WITNESS_STREAM } from '@pawl/actors';
import type { Node } from '@pawl/node';
import { isHash, parseCount, PawlError, toBase64 } from '@pawl/protocol';
import type { AnswerTo, QueryTo, QuestionName } from '@pawl/protocol';
import { readChainDetail } from './chain/detail';
import { locateId, readJourney } from './chain/journey';
import { readRoots } from './chain/roots';
import { witnessingOf } from './chain/witnessing';
import { find } from './find';
import { MAX_SAMPLES } from './history';
import { readArchiveFiles } from './journal/archive-files';
import { readEventPage } from './journal/event-pages';
import { readMoment } from './journal/moments';
import { ReplayCache } from './journal/replay-cache';
import { actorDetail, actorsOf, initialStates, overviewOf } from './overview';
import { obstacleTo } from './queues/obstacles';
import { readTimers } from './queues/timers';
import type { ChainAt, NodeAt } from './reading';
import type { Recorder } from './recorder';
import { readKeyPage } from './state/keys';
import { readWrites, searchBefore, searchHistory } from './state/past-writes';

/** No block or batch can hold more. */
const MAX_IDS = 1_000_000;

/** The answers to the inspector's questions. It only reads, and of transactions it shows only what is durable. */
export type Inspection = {
  readonly [Name in QuestionName]: (query: QueryTo<Name>) => AnswerTo<Name> | Promise<AnswerTo<Name>>;
};

/** `recorder` is null for a stopped node's directory. */
export function createInspection(node: Node, recorder: Recorder | null): Inspection {
  const replays = new ReplayCache(node.log.catalog);

  function read<T>(use: (at: NodeAt) => T | Promise<T>): Promise<T> {
    return node.log.read(async (view, states) => use({ node, view, states, isStopped: recorder === null }));
  }

  /** Rejects if the node has no such chain. */
  function readChain<T>(
    { chain }: { readonly chain: string },
    use: (at: ChainAt) => T | Promise<T>,
  ): Promise<T> {
    return read((at) => use({ ...at, chain: node.chain(chain).name, catalog: node.log.catalog }));
  }

  return {
    overview: () => overviewOf(node, recorder),
    actor: ({ address }) => actorDetail(node, recorder, address),

    async events(query) {
      if (query.chain !== undefined && query.chain !== WITNESS_STREAM) node.chain(query.chain);
      return read((at) => readEventPage(at, query));
    },
    moment: (query) => read((at) => readMoment(at, replays, initialStates(node), query)),
    archive: (query) => readChain(query, (at) => readArchiveFiles(at, query.below)),

    chain: async (query) => ({
      ...(await readChain(query, (at) => readChainDetail(at, query))),
      samples: recorder?.history.samples([query.chain], MAX_SAMPLES) ?? [],
    }),
    async journey({ chain, tx }) {
      const [found] = isHash(tx) ? await locateId(node, chain, tx) : [{ chain, index: parseCount(tx) }];
      const index = found?.index;
      return found && index !== undefined ? readChain(found, (at) => readJourney(at, index)) : null;
    },
    ids: ({ start, end, ...query }) =>
      readChain(query, async ({ view, states, chain }) => {
        if (end > Math.min(progressOf(states, chain).sequenced, start + MAX_IDS))
          throw new PawlError(
            'invalid',
            `the ids from ${start} up to ${end} are not those of one block or batch`,
          );
        return { ids: toBase64(await readIds(view, chain, start, end)) };
      }),
    roots: (query) => readChain(query, (at) => readRoots(at, query.below)),
    witnesses: (query) => readChain(query, witnessingOf),

    keys: (query) => readChain(query, (at) => readKeyPage(at, query)),
    value: ({ chain, key }) => node.chain(chain).state(key),
    queries: async ({ chain }) => ({ names: await node.queryNames(node.chain(chain).name) }),
    history: (query) => readChain(query, (at) => searchHistory(at, query)),
    writes: (query) => readChain(query, (at) => readWrites(at, query)),
    before: (query) => readChain(query, (at) => searchBefore(at, query)),

    mempool: ({ chain, ...query }) => node.mempoolOf(node.chain(chain).name, query),
    timers: (query) => readChain(query, (at) => readTimers(at, query.from)),
    inbox: (query) =>
      readChain(query, async (at) => ({
        sources: await inboxSources(node.config, at.view, at.states, at.chain),
        obstacle: obstacleTo(at, 'inbox'),
      })),

    find(query) {
      const addresses = actorsOf(node, recorder).map(({ address }) => address);
      return read((at) => find(at, addresses, query));
    },
  };
}
