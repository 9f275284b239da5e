import type { EvmReader, SettlementChain } from '@pawl/actors';
import type { AppRunner, AppRunnerOptions } from '@pawl/app-host';
import type { Signer } from '@pawl/protocol';
import type { ActorSystem, Inspect } from '@pawl/runtime';
import type { Core } from '../core';
import type { SettlementTarget } from '../settlement/account';

/** The world as actors meet it. A simulator passes its own. */
export interface WriterPorts {
  readonly signer: Signer;
  /** Loads an app: into worker threads, unless this is given. */
  readonly startRunner?: (options: AppRunnerOptions) => Promise<AppRunner>;
  /** For `evm` settlement: the account and the RPC that the config names, unless this is given. */
  readonly openSettlement?: (target: SettlementTarget) => Promise<SettlementChain>;
  /** Reads a followed chain: over JSON-RPC, unless this is given. */
  readonly readEvm?: (url: string) => EvmReader;
  readonly inspect?: Inspect;
}

/** What each group of actors is started with. */
export interface WriterContext extends Core, WriterPorts {
  readonly system: ActorSystem;
}
