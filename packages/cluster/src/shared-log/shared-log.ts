import type { ICompare, IKeyValue, IRequestOp, ITxnResponse } from 'etcd3';
import type { Etcd } from '../adapters/etcd';
import { commitLength, decodeCommit, type Commit } from './commit';
import { decodeAnnouncement, decodeState, encodeValue, Keys } from './shared-state';
import type { Announcement, Identity, Leader, Position, SharedState } from './shared-state';
import type { CallOptions } from './store';

/** Below etcd's default limit on a request, which is 1.5 MiB. */
export const PART_BYTES = 1024 * 1024;
/** etcd's B-tree writes a new value's neighbours again, so large values would cost its disk several times their size. */
export const VALUE_BYTES = 32 * 1024;
/** After a timeout, less is asked for: the link may be too slow for a whole page. */
const PAGE_BYTES = { usual: 16 * PART_BYTES, careful: 2 * PART_BYTES };

/** As much of an encoded commit as one transaction stores. */
export interface Part {
  /** The head that the commit follows, and the head that it makes. */
  readonly from: Position;
  readonly to: Position;
  readonly at: number;
  readonly bytes: Buffer;
}

/** A call to etcd costs far more than a key does, so a node learns all this in one. */
export interface Survey {
  readonly state: SharedState | null;
  readonly members: readonly Announcement[];
}

/** Every transaction that a cluster makes on etcd. Each is safe to send twice, and safe to arrive late. */
export class SharedLog {
  private readonly keys: Keys;
  private readonly getState: IRequestOp;
  private readonly getSurvey: IRequestOp[];
  /** etcd limits a page by its keys, and a leader of an older version stores a whole part in one value. */
  private largestValue = PART_BYTES;

  constructor(
    readonly etcd: Etcd,
    name: string,
  ) {
    this.keys = new Keys(name);
    this.getState = { request_range: this.keys.all('state') };
    this.getSurvey = [this.getState, { request_range: this.keys.all('members') }];
  }

  /** Like every read here, it reflects all writes that ended before it began. */
  async state(options?: CallOptions): Promise<SharedState | null> {
    return decodeState(found(await this.etcd.txn({ success: [this.getState] }, options), 0));
  }

  async survey(options?: CallOptions): Promise<Survey> {
    return surveyIn(await this.etcd.txn({ success: this.getSurvey }, options));
  }

  watch(onChange: () => void): void {
    this.etcd.watch(this.keys.all('state'), onChange);
  }

  /** A survey, and the first whole commits that reach above `offset`: none, if the tail begins later. */
  async readTail(offset: number, options: CallOptions): Promise<Survey & { commits: Commit[] }> {
    const commits: Commit[] = [];
    let values: Buffer[] = [];
    let missing = 0;
    const pageBytes = PAGE_BYTES[(options.patience ?? 1) > 1 ? 'careful' : 'usual'];
    for (let key = this.keys.part(offset + 1, 0); ;) {
      const limit = Math.floor(pageBytes / this.largestValue);
      const page = { request_range: { ...this.keys.all('tail'), key, limit } };
      const response = await this.etcd
        .txn({ success: [...this.getSurvey, page] }, options)
        .catch((error: unknown) => {
          this.largestValue = PART_BYTES;
          throw error;
        });
      const { state, members } = surveyIn(response);
      if (!state || state.floor.offset > offset) return { state, members, commits };
      // Parts above the head are on their way in, or were left by a leader that died.
      const end = this.keys.part(state.head.offset + 1, 0);
      const entries = found(response, 2).filter((entry) => entry.key.compare(end) < 0);
      for (const entry of entries) {
        if (values.length === 0) missing = commitLength(entry.value);
        values.push(entry.value);
        missing -= entry.value.length;
        key = Buffer.concat([entry.key, Buffer.of(0)]);
        if (entry.value.length > VALUE_BYTES) this.largestValue = PART_BYTES;
        else if (missing > 0) this.largestValue = VALUE_BYTES;
        if (missing > 0) continue;
        commits.push(decodeCommit(Buffer.concat(values)));
        values = [];
      }
      if (commits.length > 0 || entries.length === 0) return { state, members, commits };
    }
  }

  /** Makes the cluster, with a history that ends at `head`, unless another node was first. */
  async found(identity: Identity, head: Position, options: CallOptions): Promise<void> {
    const { keys } = this;
    const success = [
      put(keys.state('identity'), encodeValue(identity)),
      put(keys.state('floor'), encodeValue(head)),
      put(keys.state('head'), encodeValue(head)),
    ];
    await this.etcd.txn({ compare: [isAbsent(keys.state('identity'))], success }, options);
  }

  /** Writes a member's key, unless another lease holds it: then it says whose. */
  async announce(
    member: Announcement,
    lease: string,
    options: CallOptions,
  ): Promise<{ readonly node: string; readonly lease: string } | null> {
    const key = this.keys.member(member);
    const write = [{ request_put: { key, value: encodeValue(member), lease } }];
    const ifOurs = { compare: [{ key, target: 'Lease', result: 'Equal', lease } as const], success: write };
    const failure = [{ request_txn: ifOurs }, { request_range: { key } }];
    const response = await this.etcd.txn({ compare: [isAbsent(key)], success: write, failure }, options);
    const [holder] = found(response, 1);
    return holder && holder.lease !== lease
      ? { node: decodeAnnouncement(holder).node, lease: holder.lease }
      : null;
  }

  /** Takes the lead if nobody has it, and `head` is still the head: only a node with the whole tail can win. */
  async campaign(leader: Leader, head: Position, options: CallOptions): Promise<void> {
    const { keys } = this;
    const compare = [isAbsent(keys.state('leader')), holds(keys.state('head'), head)];
    const success = [
      { request_put: { key: keys.state('leader'), value: encodeValue(leader), lease: leader.lease } },
      { request_delete_range: { ...keys.all('tail'), key: keys.part(head.offset + 1, 0) } },
    ];
    await this.etcd.txn({ compare, success }, options);
  }

  /** Stores a part while `leader` leads and its commit is the next. The last part moves the head. False if fenced off. */
  async append(leader: Leader, { from, to, at, bytes }: Part, options: CallOptions): Promise<boolean> {
    const { keys } = this;
    const isLast = from.bytes + at + bytes.length === to.bytes;
    const compare = [holds(keys.state('leader'), leader), holds(keys.state('head'), from)];
    const success: IRequestOp[] = [];
    for (let start = 0; start < bytes.length; start += VALUE_BYTES)
      success.push(put(keys.part(to.offset, at + start), bytes.subarray(start, start + VALUE_BYTES)));
    if (isLast) success.push(put(keys.state('head'), encodeValue(to)));
    const response = await this.etcd.txn({ compare, success, failure: [this.getState] }, options);
    if (response.succeeded) return true;
    // An earlier try, whose answer never came, may have moved the head. Nobody else can have, while we lead.
    const state = decodeState(found(response, 0));
    return isLast && state?.leader?.lease === leader.lease && state.head.offset === to.offset;
  }

  /** Drops the commits up to `floor`. It compacts first, so an etcd that refuses that gets push-back and does not fill. */
  async trim(leader: Leader, from: Position, floor: Position, options: CallOptions): Promise<void> {
    const { keys } = this;
    const compare = [holds(keys.state('leader'), leader), holds(keys.state('floor'), from)];
    const success = [
      put(keys.state('floor'), encodeValue(floor)),
      { request_delete_range: { key: keys.all('tail').key, range_end: keys.part(floor.offset + 1, 0) } },
    ];
    const { header } = await this.etcd.txn({ success: [this.getState] }, options);
    await this.etcd.compact(header.revision, options);
    await this.etcd.txn({ compare, success }, options);
  }
}

function put(key: Buffer, value: Buffer): IRequestOp {
  return { request_put: { key, value } };
}

function isAbsent(key: Buffer): ICompare {
  return { key, target: 'Create', result: 'Equal', create_revision: 0 };
}

function holds(key: Buffer, value: Leader | Position): ICompare {
  return { key, target: 'Value', result: 'Equal', value: encodeValue(value) };
}

function surveyIn(response: ITxnResponse): Survey {
  return { state: decodeState(found(response, 0)), members: found(response, 1).map(decodeAnnouncement) };
}

function found({ responses }: ITxnResponse, step: number): IKeyValue[] {
  return responses[step]?.response_range?.kvs ?? [];
}
