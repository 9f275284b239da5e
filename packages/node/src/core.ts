import type { Core as ActorsCore } from '@pawl/actors';
import type { Membership } from './cluster/membership';
import type { Config } from './config/types';

export interface Core extends ActorsCore {
  readonly config: Config;
  readonly cluster?: Membership;
}
