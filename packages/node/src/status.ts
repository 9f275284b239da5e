// What `GET /v1/status` says of a node.
import { blockProducer, chainInfo, headsOf, objectStoreStatus, type Core } from '@pawl/actors';
import { witness, WITNESS_STREAM, witnessedHead } from '@pawl/actors';
import type { NodeStatus, QuorumStatus } from '@pawl/protocol';
import type { ChainTime } from './chain-time';
import type { Config } from './config/types';
import type { LiveActors } from './live-actors';
import type { Membership } from './membership';
import { VERSION } from './version';

export interface StatusParts {
  readonly core: Core;
  readonly config: Config;
  readonly chainNames: readonly string[];
  readonly chainTime: ChainTime;
  /** Null on a node that only serves reads, which may have `followers`. */
  readonly actors: LiveActors | null;
  readonly followers: LiveActors | null;
  readonly cluster: Membership | undefined;
}

export function statusOf(node: StatusParts, now: number): NodeStatus {
  const { core, config, actors } = node;
  const { journal, durable } = core.log;
  return {
    version: VERSION,
    readOnly: actors === null,
    watermarks: { high: journal.high, low: journal.low },
    chains: node.chainNames.map((name) => chainStatus(node, name, now)),
    actors: ((actors ?? node.followers)?.table.system.actors ?? []).map((actor) => {
      const { stream, kind, ...report } = actor.report();
      return { chain: stream, actor: kind, ...report };
    }),
    cluster: node.cluster?.status() ?? null,
    ...objectStoreStatus(core),
    ...(config.witness && {
      witness: {
        name: config.witness.name,
        verifierKey: actors?.witness?.verifierKey ?? null,
        logs: durable.of(witness, WITNESS_STREAM).logs.toSorted((a, b) => (a.origin < b.origin ? -1 : 1)),
      },
    }),
  };
}

function chainStatus(node: StatusParts, name: string, now: number): NodeStatus['chains'][number] {
  const { core, actors } = node;
  const aheadOfClockMs = node.chainTime.aheadMs(name, now);
  const { app } = core.log.durable.of(blockProducer, name);
  const mirror = actors?.mirroringOf(name)?.status();
  return {
    ...chainInfo(core, name),
    ...quorumStatus(node, name),
    heads: headsOf(core.log.durable, name),
    ...(app && { app }),
    ...(aheadOfClockMs && { aheadOfClockMs }),
    ...(mirror && { mirror }),
  };
}

function quorumStatus({ core, config, actors }: StatusParts, chain: string): { witnessed?: QuorumStatus } {
  if (!config.chains[chain]?.witnesses) return {};
  const [txs, blocks] = [witnessedHead(core, chain, 'txs'), witnessedHead(core, chain, 'blocks')];
  const witnesses = actors?.witnessesOf(chain) ?? [];
  return { witnessed: { txs: txs?.size ?? null, blocks: blocks?.size ?? null, witnesses } };
}
