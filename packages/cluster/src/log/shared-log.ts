import { NoSpaceError } from '../errors';
import { commitLength, decodeCommit, type Commit } from './commit';
import { decodeAnnouncement, decodeState, encodeValue, Keys } from './shared-state';
import type { Announcement, Identity, Leader, Offer, Offered, Position } from './shared-state';
import type { SettlementRules, SharedState } from './shared-state';
import type { CallOptions, Condition, Entry, Operation, Outcome, SharedStore, Transaction } from './store';

export interface Sizes {
  /** How much one transaction stores. It is below etcd's default limit on a request, which is 1.5 MiB. */
  readonly partBytes: number;
  /** etcd's B-tree writes a new value's neighbours again, so large values would cost its disk several times their size. */
  readonly valueBytes: number;
}

export const SIZES: Sizes = { partBytes: 1024 * 1024, valueBytes: 32 * 1024 };
/** After a timeout, less is asked for: the link may be too slow for a whole page. */
const PAGE_PARTS = { usual: 16, careful: 2 };
/** etcd walks every key of a range, whatever the limit. So a read asks only for commits that end within this many offsets. */
const WINDOW_OFFSETS = 4096;

/** As much of an encoded commit as one transaction stores. */
export interface CommitPart {
  /** The head that the commit follows, and the head that it makes. */
  readonly from: Position;
  readonly to: Position;
  /** Of the history up to each of them. */
  readonly digests: { readonly from: string | null; readonly to: string };
  readonly at: number;
  readonly bytes: Buffer;
}

/** What a cluster begins with. */
export interface Founding {
  readonly identity: Identity;
  readonly head: Position;
  readonly digest: string;
  readonly rules: SettlementRules;
}

/** A call to etcd costs far more than a key does, so a node learns all this in one. */
export interface Survey {
  readonly state: SharedState | null;
  readonly members: readonly Announcement[];
}

type Conditional = Required<Pick<Transaction, 'compare' | 'success'>>;

/** A cluster's log and its leader, as transactions on a store. Each is safe to send twice, and safe to arrive late. */
export class SharedLog {
  /** Set from a write that the store had no room for, until it takes one again. */
  noSpace: NoSpaceError | null = null;
  private readonly keys: Keys;
  private readonly getState: Operation;
  private readonly getSurvey: Operation[];

  constructor(
    readonly store: SharedStore,
    name: string,
    readonly sizes = SIZES,
  ) {
    this.keys = new Keys(name);
    this.getState = { get: this.keys.all('state') };
    this.getSurvey = [this.getState, { get: this.keys.all('members') }];
  }

  /** Like every read here, it reflects all writes that ended before it began. */
  async state(options?: CallOptions): Promise<SharedState | null> {
    return surveyIn(await this.store.txn({ success: [this.getState] }, options)).state;
  }

  async survey(options?: CallOptions): Promise<Survey> {
    return surveyIn(await this.store.txn({ success: this.getSurvey }, options));
  }

  watch(onChange: () => void): void {
    this.store.watch(this.keys.all('state'), onChange);
  }

  /** A survey, and the first whole commits that reach above `offset`: none, if the tail begins later. */
  async readTail(offset: number, options: CallOptions): Promise<Survey & { commits: Commit[] }> {
    const commits: Commit[] = [];
    let values: Entry[] = [];
    let missing = 0;
    const { partBytes, valueBytes } = this.sizes;
    const pageBytes = partBytes * PAGE_PARTS[(options.patience ?? 1) > 1 ? 'careful' : 'usual'];
    const limit = Math.floor(pageBytes / valueBytes);
    for (let start = this.keys.part(offset + 1, 0), last = offset + WINDOW_OFFSETS; ;) {
      const page = { get: { start, end: this.keys.part(last + 1, 0) }, limit };
      const response = await this.store.txn({ success: [...this.getSurvey, page] }, options);
      const { state, members } = surveyIn(response);
      if (!state || state.floor.offset > offset) return { state, members, commits };
      // Parts above the head are on their way in, or were left by a leader that died.
      const end = this.keys.part(state.head.offset + 1, 0);
      const entries = (response.found[2] ?? []).filter((entry) => entry.key.compare(end) < 0);
      for (const entry of entries) {
        if (values.length === 0) missing = commitLength(entry.value);
        values.push(entry);
        missing -= entry.value.length;
        start = justAfter(entry.key);
        if (missing > 0) continue;
        commits.push(this.commitIn(values));
        values = [];
      }
      if (commits.length > 0) return { state, members, commits };
      if (entries.length > 0) continue;
      if (last >= state.head.offset) return { state, members, commits };
      last += WINDOW_OFFSETS; // The next commit has more records than a window.
    }
  }

  /** Makes the cluster, with a history that ends at `head`, unless another node was first. */
  async found({ identity, head, digest, rules }: Founding, options: CallOptions): Promise<void> {
    const success = [
      this.put('identity', identity),
      this.put('floor', head),
      this.put('settlement', rules),
      ...this.putHead(head, digest),
    ];
    await this.write({ compare: [{ key: this.keys.state('identity'), absent: true }], success }, options);
  }

  /** Writes a member's key, unless another lease holds it: then it says whose. */
  async announce(
    member: Announcement,
    lease: string,
    options: CallOptions,
  ): Promise<{ readonly node: string; readonly lease: string } | null> {
    const key = this.keys.member(member);
    const success = [{ put: key, value: encodeValue(member), lease }];
    const failure = [{ compare: [{ key, lease }], success }, { get: { start: key, end: justAfter(key) } }];
    const { found } = await this.write({ compare: [{ key, absent: true }], success, failure }, options);
    const [holder] = found[1] ?? [];
    return holder && holder.lease !== lease
      ? { node: decodeAnnouncement(holder).node, lease: holder.lease }
      : null;
  }

  /**
   * Takes the lead if nobody has it, and the head is still as it was read: only a node with the whole tail can win.
   * The rules that it will settle by are stored in the same step.
   */
  async campaign(
    leader: Leader,
    state: Pick<SharedState, 'head' | 'settlement'>,
    rules: SettlementRules,
    options: CallOptions,
  ): Promise<void> {
    const { compare, success } = this.election(leader, state, rules);
    const isVacant = { key: this.keys.state('leader'), absent: true } as const;
    await this.write({ compare: [isVacant, ...compare], success }, options);
  }

  /** Offers the lead to the member that advertises `to`, if `leader` still has it. */
  async offer(leader: Leader, to: string, options: CallOptions): Promise<void> {
    const success = [this.putOffer({ to, stage: 'made' }, leader)];
    await this.write({ compare: [this.holds('leader', leader)], success }, options);
  }

  /**
   * Takes the lead from the leader that offers it, on the terms of a campaign, so the place is never free. If the
   * head has moved on, it only marks the offer as accepted, which asks that leader to hold its commits.
   */
  async claim(heir: Leader, state: Offered, rules: SettlementRules, options: CallOptions): Promise<void> {
    const { offer } = state;
    const { compare, success } = this.election(heir, state, rules);
    const accept = this.answer(state, { ...offer, stage: 'accepted' });
    await this.write(
      {
        compare: [...accept.compare, ...compare],
        success: [this.putOffer({ ...offer, stage: 'taken' }, heir), ...success],
        failure: [accept],
      },
      options,
    );
  }

  async decline(state: Offered, reason: string, options: CallOptions): Promise<void> {
    await this.write(this.answer(state, { ...state.offer, stage: 'declined', reason }), options);
  }

  /** Removes the offer, if `leader` still leads. A claim that arrives after this takes nothing. */
  async closeOffer(leader: Leader, options: CallOptions): Promise<void> {
    const start = this.keys.state('offer');
    const success = [{ delete: { start, end: justAfter(start) } }];
    await this.write({ compare: [this.holds('leader', leader)], success }, options);
  }

  /** Replaces the rules of settlement, if `leader` still leads and they are as they were read. */
  async agree(
    leader: Leader,
    from: SharedState['settlement'],
    rules: SettlementRules,
    options: CallOptions,
  ): Promise<boolean> {
    const compare = [this.holds('leader', leader), this.isUnchanged(from)];
    return (await this.write({ compare, success: [this.put('settlement', rules)] }, options)).succeeded;
  }

  /** Stores a part while `leader` leads and its commit is the next. The last part moves the head. False if fenced off. */
  async append(
    leader: Leader,
    { from, to, digests, at, bytes }: CommitPart,
    options: CallOptions,
  ): Promise<boolean> {
    const { valueBytes } = this.sizes;
    const isLast = from.bytes + at + bytes.length === to.bytes;
    const fence = [this.holds('leader', leader), this.holds('head', from)];
    const success: Operation[] = [];
    for (let start = 0; start < bytes.length; start += valueBytes)
      success.push({
        put: this.keys.part(to.offset, at + start, at + start === 0 ? digests.from : null),
        value: bytes.subarray(start, start + valueBytes),
      });
    if (isLast) success.push(...this.putHead(to, digests.to));
    const { succeeded, found } = await this.write(
      { compare: fence, success, failure: [this.getState] },
      options,
    );
    if (succeeded) return true;
    // An earlier try, whose answer never came, may have moved the head. Nobody else can have, while we lead.
    const state = decodeState(found[0] ?? []);
    return isLast && state?.leader?.lease === leader.lease && state.head.offset === to.offset;
  }

  /** Drops the commits up to `floor`. It compacts first, so an etcd that refuses that gets backpressure and does not fill. */
  async trim(leader: Leader, from: Position, floor: Position, options: CallOptions): Promise<void> {
    const compare = [this.holds('leader', leader), this.holds('floor', from)];
    const trimmed = { ...this.keys.all('tail'), end: this.keys.part(floor.offset + 1, 0) };
    await this.store.compact(options);
    await this.write({ compare, success: [this.put('floor', floor), { delete: trimmed }] }, options);
  }

  /** Rejects if the store has no room. The condition never holds, so nothing is stored and etcd's history does not grow. */
  async probe(options: CallOptions): Promise<void> {
    const key = this.keys.state('probe');
    const value = Buffer.of(0);
    await this.write({ compare: [{ key, value }], success: [{ put: key, value }] }, options);
  }

  private async write(transaction: Transaction, options: CallOptions): Promise<Outcome> {
    try {
      const outcome = await this.store.txn(transaction, options);
      this.noSpace = null;
      return outcome;
    } catch (error) {
      if (error instanceof NoSpaceError) this.noSpace = error;
      throw error;
    }
  }

  private election(
    leader: Leader,
    { head, settlement }: Pick<SharedState, 'head' | 'settlement'>,
    rules: SettlementRules,
  ): Conditional {
    const unfinished = { ...this.keys.all('tail'), start: this.keys.part(head.offset + 1, 0) };
    return {
      compare: [this.isUnchanged(settlement), this.holds('head', head)],
      success: [
        this.put('settlement', rules),
        { ...this.put('leader', leader), lease: leader.lease },
        { delete: unfinished },
      ],
    };
  }

  private answer({ leader, offer }: Offered, answer: Offer): Conditional {
    const compare = [this.holds('leader', leader), this.holds('offer', offer)];
    return { compare, success: [this.putOffer(answer, leader)] };
  }

  private putOffer(offer: Offer, { lease }: Leader): Operation {
    return { ...this.put('offer', offer), lease };
  }

  private commitIn(values: readonly Entry[]): Commit {
    const commit = decodeCommit(Buffer.concat(values.map(({ value }) => value)));
    return { ...commit, digest: this.keys.digestIn((values[0] as Entry).key) };
  }

  private putHead(head: Position, digest: string): Operation[] {
    return [this.put('digest', { offset: head.offset, digest }), this.put('head', head)];
  }

  private put(field: keyof SharedState, value: object): { put: Buffer; value: Buffer } {
    return { put: this.keys.state(field), value: encodeValue(value) };
  }

  private isUnchanged({ value }: SharedState['settlement']): Condition {
    const key = this.keys.state('settlement');
    return value ? { key, value } : { key, absent: true };
  }

  private holds(field: keyof SharedState, value: Position | Leader | Offer): Condition {
    return { key: this.keys.state(field), value: encodeValue(value) };
  }
}

function justAfter(key: Buffer): Buffer {
  return Buffer.concat([key, Buffer.of(0)]);
}

function surveyIn({ found: [state = [], members = []] }: Outcome): Survey {
  return { state: decodeState(state), members: members.map(decodeAnnouncement) };
}
