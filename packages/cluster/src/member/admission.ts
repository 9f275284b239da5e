import { originOf } from '@pawl/actors';
import { DamageError } from '@pawl/journal';
import { ConfigError, toHex } from '@pawl/protocol';
import type { Identity } from '../log/shared-state';
import type { Credentials, MemberParts } from './ports';

/** Decides whether this node may found its cluster, or belong to it. */
export class Admission {
  private readonly origin: string | null;

  constructor(
    public credentials: Credentials,
    configuredOrigin: string | null,
    private readonly parts: Pick<MemberParts, 'config' | 'directory'>,
  ) {
    this.origin = credentials.signer ? originOf(configuredOrigin, credentials.signer) : configuredOrigin;
  }

  /** For a cluster that etcd does not have. Null if this node must wait for another to found it. */
  identityToFound(): Identity | null {
    const { file, doubt, signer, acceptFork, path } = this.credentials;
    const { origin } = this;
    const { config } = this.parts;
    if (file && !acceptFork) {
      if (file.cluster !== config.name)
        throw new ConfigError(`${path} belongs to the cluster "${file.cluster}", not "${config.name}".`);
      throw new DamageError(
        `etcd knows no cluster "${config.name}", and this node is a member of it: ` +
          'cluster.etcd names another etcd, or this one has lost its data',
        'If it is lost, stop every node, start the one with the highest offset once with --accept-fork, then the others',
      );
    }
    if (!signer || origin === null) return null;
    if (doubt !== null && !acceptFork) {
      throw new ConfigError(
        `${doubt} It may be behind what its key has signed. To found a cluster on it, start once with --accept-fork.`,
      );
    }
    return { format: 1, publicKey: toHex(signer.publicKey), origin };
  }

  /** Throws unless this node would sign as the cluster does. */
  check({ publicKey, origin }: Identity): void {
    const cluster = `The cluster "${this.parts.config.name}"`;
    const { signer } = this.credentials;
    if (signer && toHex(signer.publicKey) !== publicKey)
      throw new ConfigError(
        `${cluster} signs with another key than this node's. Give every node the same keyFile.`,
      );
    if (this.origin !== null && this.origin !== origin)
      throw new ConfigError(
        `${cluster} has another origin than this node's ${this.origin}. Set "origin: ${origin}".`,
      );
  }

  /** Records that the directory is a member's. From here on the cluster has whatever the directory lacks. */
  async enrol(node: string): Promise<void> {
    const file = { cluster: this.parts.config.name, node };
    const { credentials } = this;
    if (credentials.file?.cluster !== file.cluster || credentials.doubt !== null)
      await this.parts.directory.enrol(file);
    this.credentials = { ...credentials, file, doubt: null, acceptFork: false };
  }
}
