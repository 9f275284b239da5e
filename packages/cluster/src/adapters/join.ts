import { loadAdminToken, openOnDisk } from '@pawl/node';
import type { ClusterConfig, DiskOptions, Lifecycle, Node } from '@pawl/node';
import { ConfigError } from '@pawl/protocol';
import type { Inspect } from '@pawl/runtime';
import { Admission } from '../member/admission';
import { MemberLife } from '../member/member';
import { Member } from '../member/steps';
import { viewOf } from '../member/view';
import { SharedLog } from '../shared-log/shared-log';
import { installBackup } from './loaded-backup';

export interface JoinOptions extends DiskOptions {
  readonly acceptFork?: boolean;
  /** Is shown each node that the member opens, and gives what is to observe its actors. */
  observe(node: Node): Inspect | undefined;
}

export interface NodeOnDisk {
  readonly node: Node;
  readonly path: string;
  readonly observer: Inspect | undefined;
}

/** Opens a node as a member of its cluster. It resolves once the node leads or has caught up, if that comes soon. */
export async function joinCluster(
  options: JoinOptions,
  config: ClusterConfig,
): Promise<{ life: Lifecycle; adminToken: string }> {
  const { data, logger, acceptFork = false } = options;
  // On demand, so that a single node never loads etcd's client.
  const { Etcd } = await import('./etcd');
  const store = new SharedLog(await Etcd.open(config), config.name);
  const life = new MemberLife(store.etcd, logger);
  let disk: NodeOnDisk;
  let member: Member | undefined;
  const cluster = viewOf(
    config,
    store,
    () => member as Member,
    () => disk.node.log,
  );

  async function open(): Promise<NodeOnDisk> {
    const aside = await installBackup(data);
    if (aside) logger.warn("The journal was too far behind, and is set aside for a peer's backup", { aside });
    const opened = await openOnDisk(options, {
      cluster,
      beforeCommit: async (records) => member?.beforeCommit(records),
    });
    life.adopt(opened.node);
    return { ...opened, observer: options.observe(opened.node) };
  }

  try {
    disk = await open();
    const admission = await Admission.open(disk.node, config, disk.path, acceptFork);
    const adminToken = await loadAdminToken(disk.path);
    member = new Member({
      config,
      logger,
      store,
      admission,
      stopping: life.stopping,
      disk: () => disk,
      reopen: async () => void (disk = await open()),
      onSettled: life.onSettled,
      hasStarted: () => life.hasStarted,
    });
    const isSettled = await life.start(member, config.leaseSeconds);
    // A member has reads to serve while etcd is away. For a new one, the address is more likely wrong.
    if (!isSettled && !member.state && !admission.mark)
      throw new ConfigError(`Cannot reach ${member.trouble.text ?? 'etcd'}`);
    return { life, adminToken };
  } catch (error) {
    await life.close();
    throw error;
  }
}
