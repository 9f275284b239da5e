import { ConfigError } from '@pawl/protocol';
import type { ClusterConfig } from '../config/schema';
import { openOnDisk, type NodeOnDisk } from '../node-on-disk';
import type { OpenNode, OpenNodeOptions } from '../open-node';
import { loadAdminToken } from '../secrets';
import { Admission } from './admission';
import { Etcd } from './etcd';
import { installBackup } from './loaded-backup';
import { Member } from './member';
import { MemberLife } from './member-life';
import { viewOf } from './member-view';
import { SharedStore } from './shared-store';

/** Opens a node as a member of its cluster. It resolves once the node leads or has caught up, if that comes soon. */
export async function joinCluster(
  options: OpenNodeOptions,
  config: ClusterConfig,
  commits: OpenNode['commits'],
): Promise<OpenNode> {
  const { data, logger, acceptFork = false } = options;
  const store = new SharedStore(await Etcd.open(config), config.name);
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
    const opened = await openOnDisk(options, commits, {
      cluster,
      beforeCommit: async (records) => member?.beforeCommit(records),
    });
    life.adopt(opened.node);
    return opened;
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
    return {
      get node() {
        return disk.node;
      },
      get inspection() {
        return disk.inspection;
      },
      adminToken,
      commits,
      life,
    };
  } catch (error) {
    await life.close();
    throw error;
  }
}
