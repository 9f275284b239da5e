import { toBase64, type Batch, type Json, type Tx } from '@pawl/protocol';
import type { HashedTx } from './hash-chain';

const decoder = new TextDecoder();

/** A transaction whose bytes and place are vouched for by a signed batch. */
export interface VerifiedTx {
  readonly index: number;
  readonly id: string;
  readonly chainHash: string;
  readonly body: Uint8Array;
  readonly batch: Batch;
  text(): string;
  json(): Json;
}

export class VouchedTx implements VerifiedTx {
  readonly index: number;
  readonly id: string;
  readonly chainHash: string;
  readonly body: Uint8Array;
  readonly batch: Batch;

  constructor({ index, id, chainHash, body }: HashedTx, batch: Batch) {
    this.index = index;
    this.id = id;
    this.chainHash = chainHash;
    // It may be a view of many, and its user may keep it or transfer its buffer.
    this.body = body.length === body.buffer.byteLength ? body : body.slice();
    this.batch = batch;
  }

  text(): string {
    return decoder.decode(this.body);
  }

  json(): Json {
    return JSON.parse(this.text()) as Json;
  }

  toJSON(): Tx {
    return { index: this.index, id: this.id, chainHash: this.chainHash, body: toBase64(this.body) };
  }
}
