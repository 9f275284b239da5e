import { Bucket } from './bucket';
import { Checker } from './checker/checker';
import { chooseLayout, Configs, type Layout } from './configs';
import { Disk } from './disk/disk';
import { FollowedChains } from './evm/followed';
import { SettlementNetwork } from './evm/settlement';
import { FAULTS } from './faults';
import { World } from './world';

/** All that outlasts a node's process. */
export interface Stage {
  readonly world: World;
  readonly layout: Layout;
  readonly disk: Disk;
  readonly bucket: Bucket;
  readonly followed: FollowedChains;
  /** By the chain that may settle on each. */
  readonly settlements: ReadonlyMap<string, SettlementNetwork>;
  readonly configs: Configs;
  readonly checker: Checker;
}

export function createStage(seed: number): Stage {
  const world = new World(seed, FAULTS);
  const layout = chooseLayout(world.random);
  const disk = new Disk(world);
  const followed = new FollowedChains(world, layout.followed);
  const settlements = new Map(layout.sequenced.map((chain) => [chain, new SettlementNetwork(world, chain)]));
  const configs = new Configs(world.random, layout, followed.chains);
  const checker = new Checker(world, disk, followed, settlements);
  return { world, layout, disk, bucket: new Bucket(world), followed, settlements, configs, checker };
}
