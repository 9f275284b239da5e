import { access } from 'node:fs/promises';
import { join } from 'node:path';
import {
  chainIdentity,
  KEY_FILE,
  loadAdminToken,
  loadSigner,
  loadWitnessSigner,
  openOnDisk,
} from '@pawl/node';
import { refuseSeenFork, type ClusterConfig, type DiskOptions, type Lifecycle, type Node } from '@pawl/node';
import { ConfigError, type Signer } from '@pawl/protocol';
import { clearReadOnly, readOnlyReason } from '@pawl/recovery';
import { systemClock, type Inspect } from '@pawl/runtime';
import { Member } from '../member/member';
import type { Directory } from '../member/ports';
import { SharedLog } from '../log/shared-log';
import { commitBackup, installBackup, loadBackup } from './loaded-backup';
import { readMemberFile, writeMemberFile } from './member-file';
import { HttpPeer } from './peer';

export interface JoinOptions extends DiskOptions {
  readonly acceptFork?: boolean;
  /** Is shown each node that the member opens, and gives what is to observe its actors. */
  observe(node: Node): Inspect | undefined;
}

/** Opens a node as a member of its cluster, on a real disk and etcd. */
export async function joinCluster(
  options: JoinOptions,
  config: ClusterConfig,
): Promise<{ lifecycle: Lifecycle; adminToken: string }> {
  const { data, logger, acceptFork = false } = options;
  let [path, adminToken] = [data, ''];
  let inspect: Inspect | undefined;
  let witnessSigner: Signer | undefined;
  let last: Node | undefined;

  const directory: Directory = {
    async open(replication) {
      const aside = await installBackup(data);
      if (aside)
        logger.warn("The journal was too far behind, and is set aside for a peer's backup", { aside });
      // The last node may have been reloaded.
      const opened = await openOnDisk({ ...options, config: (last ?? options).config }, replication);
      [last, path, inspect] = [opened.node, opened.path, options.observe(opened.node)];
      return opened.node;
    },
    async credentials(node) {
      const signer = config.readOnly ? null : await loadSharedKey(node, path);
      const { witness } = node.config;
      if (signer && witness) witnessSigner = await loadWitnessSigner(path, witness.keyFile, false);
      const [file, doubt] = [await readMemberFile(path), await readOnlyReason(path)];
      adminToken = await loadAdminToken(path);
      return { path, signer, file, doubt, acceptFork };
    },
    async enrol(file) {
      await writeMemberFile(path, file);
      if ((await readOnlyReason(path)) !== null) await clearReadOnly(path);
    },
    startActors: (node, powers) => node.startActors({ ...powers, witnessSigner, inspect }),
    checkFork: (node, signer) => refuseSeenFork(node, { signer, witnessSigner, mayBeOld: true }),
    loadBackup: (peer, ownOffset, signal) => loadBackup(peer, path, ownOffset, signal),
    commitBackup: (ownOffset) => commitBackup(path, ownOffset),
  };

  // On demand, so that a single node never loads etcd's client.
  const { Etcd } = await import('./etcd');
  const shared = new SharedLog(await Etcd.open(config), config.name);
  const lifecycle = await Member.start({
    config,
    clock: systemClock,
    logger,
    shared,
    directory,
    peerAt: (...args) => new HttpPeer(...args),
  });
  return { lifecycle, adminToken };
}

/** No key is made here, as it is for a single node: the others could not have it. */
async function loadSharedKey(node: Node, path: string): Promise<Signer> {
  const { keyFile, chains } = node.config;
  if (keyFile === null) {
    await access(join(path, KEY_FILE)).catch(() => {
      throw new ConfigError(
        'A node that may lead needs keyFile, with the same key as the others. ' +
          'Make one with `openssl genpkey -algorithm ed25519 -out key.pem`, or set cluster.readOnly.',
      );
    });
  }
  const signer = await loadSigner(path, keyFile, false);
  for (const chain of Object.keys(chains)) chainIdentity(node.log, node.config, signer, chain);
  return signer;
}
