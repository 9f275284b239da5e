// https://etcd.io/docs/v3.5/learning/api/
import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import { rootMessage } from '@pawl/journal';
import { requireEnv, type ClusterConfig } from '@pawl/node';
import { ConfigError } from '@pawl/protocol';
import type { ICompare, IOptions, IRequestOp, ITxnRequest } from 'etcd3';
import { CompactionDeniedError, NoSpaceError } from '../errors';
import { WHOLE_LEASE } from '../log/store';
import type {
  CallOptions,
  Condition,
  KeyRange,
  Operation,
  Outcome,
  SharedStore,
  Transaction,
} from '../log/store';
import { Endpoint, type Services } from './etcd-endpoint';
import { explain, explainCompaction } from './etcd-errors';

interface Watch {
  readonly endpoint: Endpoint;
  cancel(): void;
}

/** Calls to etcd, each made once. They go to one member until it fails, and then to the next. */
export class Etcd implements SharedStore {
  private position = 0;
  /** Of etcd's keys, as of the last answer. */
  private revision = '0';
  private watching: Watch | null = null;
  /** Of etcd's own elections: the last that an answer named, and the last whose winner was looked for. */
  private readonly raftTerm = { seen: '0', sought: '0' };

  private constructor(
    private readonly endpoints: readonly Endpoint[],
    private readonly timeoutMs: number,
  ) {}

  static async open({ etcd, tls, username, passwordEnv, leaseSeconds }: ClusterConfig): Promise<Etcd> {
    // A lease must outlast a call to a dead member and the next call to a live one.
    const timeoutMs = (leaseSeconds * 1000) / WHOLE_LEASE;
    const credentials = await readCredentials(tls);
    const login =
      username === null || passwordEnv === null
        ? null
        : {
            name: username,
            password: requireEnv(passwordEnv, 'cluster.passwordEnv'),
            timeoutMs: WHOLE_LEASE * timeoutMs,
          };
    return new Etcd(
      etcd.map((url) => new Endpoint(url, credentials, login)),
      timeoutMs,
    );
  }

  async txn(transaction: Transaction, options?: CallOptions): Promise<Outcome> {
    const { header, succeeded, responses } = await this.call(
      ({ kv }, limit) => kv.txn(requestOf(transaction), limit),
      options,
    );
    this.raftTerm.seen = header.raft_term;
    this.revision = header.revision;
    return { succeeded, found: responses.map(({ response_range }) => response_range?.kvs ?? []) };
  }

  /**
   * Sends later calls to the member that leads etcd, to which any other would pass on each write. It looks once for
   * each of etcd's elections, so a member whose calls fail is not gone back to. It never rejects.
   */
  async turnToLeader(signal: AbortSignal): Promise<void> {
    const { endpoints, position, raftTerm } = this;
    if (raftTerm.sought === raftTerm.seen) return;
    raftTerm.sought = raftTerm.seen;
    for (const endpoint of [...endpoints.slice(position), ...endpoints.slice(0, position)]) {
      const limit = { deadline: Date.now() + this.timeoutMs };
      const status = await endpoint.call(({ maintenance }) => maintenance.status(limit)).catch(() => null);
      if (signal.aborted) return;
      if (!status || status.leader !== status.header.member_id) continue;
      // One that is cut off from the others names itself for a while.
      if (BigInt(status.raftTerm) < BigInt(raftTerm.seen)) continue;
      this.position = endpoints.indexOf(endpoint);
      return;
    }
  }

  async grant(seconds: number, options?: CallOptions): Promise<string> {
    const grant = await this.call(({ leases }, limit) => leases.leaseGrant({ TTL: seconds }, limit), options);
    return grant.ID;
  }

  renew(lease: string, options?: CallOptions): Promise<boolean> {
    return this.call(async ({ leases }, limit) => {
      const stream = await leases.leaseKeepAlive(limit);
      return new Promise((resolve, reject) => {
        stream.on('data', ({ TTL }) => resolve(Number(TTL) > 0)).on('error', reject);
        stream.write({ ID: lease });
        stream.end();
      });
    }, options);
  }

  async revoke(lease: string, options?: CallOptions): Promise<void> {
    await this.call(
      ({ leases }, limit) => leases.leaseRevoke({ ID: lease }, limit).catch(unless(/lease not found/)),
      options,
    );
  }

  async compact(options?: CallOptions): Promise<void> {
    const { revision } = this;
    await this.call(
      ({ kv }, limit) => kv.compact({ revision }, limit).catch(unless(/has been compacted/)),
      options,
      explainCompaction,
    );
  }

  /** Keeps one watch open on the member in use; call it again to renew one that broke. */
  watch(range: KeyRange, onChange: () => void): void {
    const { endpoint } = this;
    if (this.watching?.endpoint === endpoint) return;
    this.unwatch();
    const opening = endpoint.call(({ watches }) => watches.watch());
    const watch: Watch = { endpoint, cancel: () => void opening.then(hangUp, forget) };
    const forget = (): void => void (this.watching === watch && this.unwatch());
    this.watching = watch;
    opening.then((stream) => {
      stream.on('data', ({ canceled }) => (canceled ? forget() : onChange()));
      stream
        .on('error', forget)
        .on('end', forget)
        .write({ create_request: rangeOf(range) });
    }, forget);
  }

  unwatch(): void {
    this.watching?.cancel();
    this.watching = null;
  }

  close(): void {
    this.unwatch();
    for (const endpoint of this.endpoints) endpoint.close();
  }

  private get endpoint(): Endpoint {
    return this.endpoints[this.position] as Endpoint;
  }

  private call<T>(
    send: (services: Services, limit: { deadline: number }) => Promise<T>,
    { signal, patience = 1 }: CallOptions = {},
    explainFailure = explain,
  ): Promise<T> {
    const { endpoint } = this;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = (): void => reject(signal?.reason as Error);
      signal?.addEventListener('abort', abort);
      endpoint
        .call((services) => send(services, { deadline: Date.now() + this.timeoutMs * patience }))
        .then(resolve, (error: unknown) => {
          const failure = explainFailure(error, endpoint.url);
          const isSameEverywhere =
            failure instanceof NoSpaceError || failure instanceof CompactionDeniedError;
          if (endpoint === this.endpoint && !isSameEverywhere)
            this.position = (this.position + 1) % this.endpoints.length;
          reject(failure);
        })
        .finally(() => signal?.removeEventListener('abort', abort));
    });
  }
}

function requestOf({ compare = [], success, failure = [] }: Transaction): ITxnRequest {
  return {
    compare: compare.map(compareOf),
    success: success.map(operationOf),
    failure: failure.map(operationOf),
  };
}

function compareOf(condition: Condition): ICompare {
  if ('absent' in condition)
    return { key: condition.key, target: 'Create', result: 'Equal', create_revision: 0 };
  return { ...condition, target: 'value' in condition ? 'Value' : 'Lease', result: 'Equal' };
}

function operationOf(operation: Operation): IRequestOp {
  if ('get' in operation) return { request_range: { ...rangeOf(operation.get), limit: operation.limit } };
  if ('put' in operation)
    return { request_put: { key: operation.put, value: operation.value, lease: operation.lease } };
  return 'delete' in operation
    ? { request_delete_range: rangeOf(operation.delete) }
    : { request_txn: requestOf(operation) };
}

function rangeOf({ start, end }: KeyRange): { key: Buffer; range_end: Buffer } {
  return { key: start, range_end: end };
}

/** Ended first, or the client would take the cancellation for a fault of the connection. */
function hangUp(stream: { end(): void; cancel(): void }): void {
  stream.end();
  stream.cancel();
}

/** Takes an error that says the work is done already for a success. */
function unless(done: RegExp): (error: unknown) => void {
  return (error) => {
    if (!done.test(rootMessage(error))) throw error;
  };
}

async function readCredentials({
  caFile,
  certFile,
  keyFile,
}: ClusterConfig['tls']): Promise<IOptions['credentials']> {
  if ((caFile ?? certFile) === null) return undefined;
  try {
    const [ca, cert, key] = await Promise.all(
      [caFile, certFile, keyFile].map(async (file) => (file === null ? undefined : readFile(file))),
    );
    if (ca?.includes('BEGIN CERTIFICATE') === false) throw new Error(`${caFile} holds no certificate in PEM`);
    createSecureContext({ ca, cert, key });
    // Without a `rootCertificate`, the system's authorities are trusted.
    return { rootCertificate: ca as Buffer, certChain: cert, privateKey: key };
  } catch (error) {
    throw new ConfigError(`The files under cluster.tls cannot be used: ${rootMessage(error)}`);
  }
}
