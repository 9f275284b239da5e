import { definitionOf } from '@pawl/actors';
import { DamageError, SegmentError, type JournalRecord, type View } from '@pawl/journal';
import type { Node } from '@pawl/node';
import { ConfigError } from '@pawl/protocol';
import type { JournalEvent } from '@pawl/runtime';
import { TransientError } from '../errors';
import { EMPTY_FINGERPRINT, fingerprintOf, lastRecord, type Commit } from '../log/commit';
import { digestOf, isComparable, pastDigest } from '../log/digest';
import type { SharedState } from '../log/shared-state';

const SET_ASIDE =
  "If the cluster's history is the true one, move this data directory aside and start the node on an empty one";

/** Adds the cluster's commits to a journal that has no actors, once it is seen to hold the same history. */
export class Replicator {
  /** True once the journal is known to be a prefix of the cluster's. */
  agrees = false;

  private constructor(
    private readonly node: Node,
    private last: JournalRecord | null,
    /** Runs once, before the journal takes anything from the cluster. */
    private readonly onAgreement: () => Promise<void>,
  ) {}

  static async open(node: Node, onAgreement: () => Promise<void>): Promise<Replicator> {
    return new Replicator(node, await node.log.read(lastRecord), onAgreement);
  }

  get offset(): number {
    return this.node.log.journal.high;
  }

  get fingerprint(): string {
    return this.last ? fingerprintOf(this.last) : EMPTY_FINGERPRINT;
  }

  get digest(): string {
    return digestOf(this.node.log.latest, this.last);
  }

  /** Throws if the journal has anything that a cluster with this head lacks. */
  async compare({ head, digest }: Pick<SharedState, 'head' | 'digest'>): Promise<void> {
    if (this.offset > head.offset) {
      throw new DamageError(
        `This node's journal reaches offset ${this.offset}, and its cluster's only ${head.offset}: ` +
          'etcd has lost data, or the cluster began with another history',
        `${SET_ASIDE}. If this node's is, found the cluster again from it, as docs/cluster.md describes`,
      );
    }
    if (this.offset !== head.offset) return;
    await this.agreeIf(head.mark === this.fingerprint && (!isComparable(digest) || digest === this.digest));
  }

  /** Resolves once the commits are durable. The first may begin with records that are here already. */
  async apply(commits: readonly Commit[]): Promise<void> {
    for (const commit of commits) {
      const { records } = commit;
      const known = this.offset + 1 - (records[0]?.offset ?? Infinity);
      if (known < 0 || known >= records.length)
        throw new TransientError(`a commit arrived that does not follow offset ${this.offset}`);
      const lastKnown = records[known - 1];
      const follows = this.fingerprint === (lastKnown ? fingerprintOf(lastKnown) : commit.previous);
      // The rest come from the same read of the same history, so their digests would add nothing.
      await this.agreeIf(follows && (commit !== commits[0] || (await this.sharesHistory(commit, known))));
      await this.importDecisions(records.slice(known));
      this.last = records.at(-1) as JournalRecord;
    }
    await this.node.log.journal.settled();
  }

  /** Whether this journal is the history before a commit, and then its first `known` records. True if nothing can tell. */
  private async sharesHistory({ digest, records }: Commit, known: number): Promise<boolean> {
    if (!isComparable(digest)) return true;
    if (known === 0) return digest === this.digest;
    const { log } = this.node;
    const start = this.offset - known;
    return log.read(async (view) => {
      const own = await pastDigest(view, log.catalog, start);
      return own === null || (own === digest && (await holds(view, records.slice(0, known))));
    });
  }

  private async agreeIf(isSame: boolean): Promise<void> {
    if (!isSame)
      throw new DamageError(
        `This node's history differs from its cluster's, at offset ${this.offset} or before`,
        SET_ASIDE,
      );
    if (!this.agrees) await this.onAgreement();
    this.agrees = true;
  }

  /** A decision at a time, so that no commit or snapshot of this node holds half of one. */
  private async importDecisions(records: readonly JournalRecord[]): Promise<void> {
    const { node } = this;
    let decision: JournalRecord[] = [];
    let afterwards: (() => void)[] = [];
    for (const record of records) {
      const { stream, actor, event, continues } = this.decode(record);
      decision.push(record);
      const preparing = definitionOf(actor).replicate?.(node, stream, event);
      if (preparing) afterwards.push(await preparing);
      if (continues) continue;
      node.log.import(decision);
      for (const finish of afterwards) finish();
      [decision, afterwards] = [[], []];
    }
    if (decision.length > 0) throw new Error(`A commit ends within a decision, after offset ${this.offset}`);
  }

  private decode(record: JournalRecord): JournalEvent {
    try {
      return this.node.log.catalog.decode(record);
    } catch (error) {
      if (!(error instanceof DamageError)) throw error;
      // It passed its checksum, so it is as the leader wrote it, and nothing here needs repair.
      throw new ConfigError(`${error.problem}. Upgrade this node to the leader's version.`);
    }
  }
}

/** Whether a journal ends with these records. Any that are in an archive file which is not here are taken on trust. */
async function holds(view: View, records: readonly JournalRecord[]): Promise<boolean> {
  const first = records[0]?.offset ?? 1;
  try {
    for await (const { offset, stream, payload } of view.scanAll(first - 1)) {
      const theirs = records[offset - first];
      if (theirs?.stream !== stream || !theirs.payload.equals(payload)) return false;
    }
  } catch (error) {
    if (!(error instanceof SegmentError)) throw error;
  }
  return true;
}
