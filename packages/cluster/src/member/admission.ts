import { access } from 'node:fs/promises';
import { join } from 'node:path';
import { originOf } from '@pawl/actors';
import { DamageError } from '@pawl/journal';
import { chainIdentity, KEY_FILE, loadSigner, type ClusterConfig, type Node } from '@pawl/node';
import { ConfigError, toHex, type Signer } from '@pawl/protocol';
import { clearReadOnly, readOnlyReason } from '@pawl/recovery';
import { readMemberFile, writeMemberFile, type MemberFile } from '../adapters/member-file';
import type { Identity } from '../shared-log/shared-state';

/** Decides whether this node may found its cluster, or belong to it. */
export class Admission {
  private constructor(
    private readonly origin: string | null,
    private readonly config: ClusterConfig,
    private readonly path: string,
    /** Null for a read-only node. */
    readonly signer: Signer | null,
    public mark: MemberFile | null,
    /** Why the directory may be behind what was signed, besides having been a member. */
    private doubt: string | null,
    private acceptFork: boolean,
  ) {}

  static async open(
    node: Node,
    config: ClusterConfig,
    path: string,
    acceptFork: boolean,
  ): Promise<Admission> {
    const signer = config.readOnly ? null : await loadSharedKey(node, path);
    const origin = signer ? originOf(node.config.origin, signer) : node.config.origin;
    const [mark, doubt] = [await readMemberFile(path), await readOnlyReason(path)];
    return new Admission(origin, config, path, signer, mark, doubt, acceptFork);
  }

  /** For a cluster that etcd does not have. Null if this node must wait for another to found it. */
  identityToFound(): Identity | null {
    const { mark, doubt, signer, origin, config } = this;
    if (mark && !this.acceptFork) {
      if (mark.cluster !== config.name)
        throw new ConfigError(`${this.path} belongs to the cluster "${mark.cluster}", not "${config.name}".`);
      throw new DamageError(
        `etcd knows no cluster "${config.name}", and this node is a member of it: ` +
          'cluster.etcd names another etcd, or this one has lost its data',
        'If it is lost, stop every node, start the one with the highest offset once with --accept-fork, then the others',
      );
    }
    if (!signer || origin === null) return null;
    if (doubt !== null && !this.acceptFork) {
      throw new ConfigError(
        `${doubt} It may be behind what its key has signed. To found a cluster on it, start once with --accept-fork.`,
      );
    }
    return { format: 1, publicKey: toHex(signer.publicKey), origin };
  }

  /** Throws unless this node would sign as the cluster does. */
  check({ publicKey, origin }: Identity): void {
    const cluster = `The cluster "${this.config.name}"`;
    if (this.signer && toHex(this.signer.publicKey) !== publicKey)
      throw new ConfigError(
        `${cluster} signs with another key than this node's. Give every node the same keyFile.`,
      );
    if (this.origin !== null && this.origin !== origin)
      throw new ConfigError(
        `${cluster} has another origin than this node's ${this.origin}. Set "origin: ${origin}".`,
      );
  }

  /** Marks the directory as a member's. From here on the cluster has whatever it lacks. */
  async enrol(node: string): Promise<void> {
    const mark = { cluster: this.config.name, node };
    if (this.mark?.cluster !== mark.cluster) await writeMemberFile(this.path, mark);
    if (this.doubt !== null) await clearReadOnly(this.path);
    [this.mark, this.doubt, this.acceptFork] = [mark, null, false];
  }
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
