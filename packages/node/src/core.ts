import type { IdIndexes } from '@pawl/id-index';
import type { Clock, EventLog } from '@pawl/runtime';
import type { Logger } from './api';
import type { Membership } from './cluster/membership';
import type { Config } from './config/types';
import type { OldBlocks } from './evm/old-blocks';
import type { RunReader } from './run-reader';
import type { Watcher } from './watcher';

/** What queries and actors share. It is all that a node needs in order to serve reads. */
export interface Core {
  readonly config: Config;
  readonly log: EventLog;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly ids: IdIndexes;
  readonly runs: RunReader;
  readonly watcher: Watcher;
  readonly oldBlocks: OldBlocks;
  readonly cluster?: Membership;
}
