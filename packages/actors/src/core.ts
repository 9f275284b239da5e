import type { IdIndexes, IdIndexSettings } from '@pawl/id-index';
import type { Policy } from '@pawl/protocol';
import { Turns, Watcher, type Clock, type EventLog, type Logger } from '@pawl/runtime';
import { RecentResults } from './block-producer/recent-results';
import { OldBlocks } from './head-tracker/old-blocks';
import type { Keccak256 } from './head-tracker/validity';
import type { InboxEntry } from './inbox/settings';
import { RecentSummaries } from './pruner/recent-summaries';
import { openIdIndexes } from './sequencer/ids';
import { RunReader } from './sequencer/run-reader';
import type { TreeRunner } from './state-tree/job';
import { StateTrees } from './state-tree/trees';
import { LocalFiles } from './uploader/local-files';

/** What a node is made of, besides its journal. */
export interface CoreParts {
  /** Which chains there are. A reload replaces its fields, so keep none. An actor is given its own settings when it starts. */
  readonly config: {
    readonly chains: Readonly<
      Record<
        string,
        {
          readonly maxTxBytes: number;
          readonly inbox: readonly InboxEntry[];
          readonly stateRoots: object | null;
          readonly witnesses: { readonly policy: Policy } | null;
          readonly mirror: object | null;
        }
      >
    >;
    readonly follow: Readonly<
      Record<string, { readonly chainId: number; readonly startBlock: number | null }>
    >;
    readonly witness: object | null;
    readonly objectStore: { readonly localBytes: number } | null;
  };
  readonly clock: Clock;
  readonly logger: Logger;
  readonly keccak256: Keccak256;
  readonly treeRunner: TreeRunner;
}

/** What queries and actors share. It is all that a node needs in order to serve reads. */
export interface Core extends CoreParts {
  readonly log: EventLog;
  readonly ids: IdIndexes;
  readonly runs: RunReader;
  readonly recentResults: RecentResults;
  readonly summaries: RecentSummaries;
  readonly watcher: Watcher;
  readonly turns: Turns;
  readonly oldBlocks: OldBlocks;
  readonly trees: StateTrees;
  readonly localFiles: LocalFiles;
}

export function hasSeveralChains({ chains, follow }: CoreParts['config']): boolean {
  return Object.keys({ ...chains, ...follow }).length > 1;
}

export async function openCore(log: EventLog, parts: CoreParts, idIndex?: IdIndexSettings): Promise<Core> {
  return {
    ...parts,
    log,
    ids: await openIdIndexes(log, Object.keys(parts.config.chains), idIndex),
    runs: new RunReader(log),
    recentResults: new RecentResults(log),
    summaries: new RecentSummaries(log),
    watcher: new Watcher(log, parts.clock),
    turns: new Turns(parts.clock, hasSeveralChains(parts.config)),
    oldBlocks: new OldBlocks(log),
    trees: new StateTrees(log, parts.treeRunner.limits),
    localFiles: new LocalFiles(log),
  };
}
