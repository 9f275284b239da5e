import type { Signer } from '@pawl/protocol';
import type { ActorSystem, Inspect } from '@pawl/runtime';
import type { Core } from '../core';

/** The world as actors meet it. A simulator passes its own. */
export interface WriterPorts {
  readonly signer: Signer;
  /** The size of the filter that spares new ids a look-up. */
  readonly idFilterBytes?: number;
  readonly inspect?: Inspect;
}

/** What each group of actors is started with. */
export interface WriterContext extends Core, WriterPorts {
  readonly system: ActorSystem;
}
