import * as Schema from '@effect/schema/Schema';
import { blockLogKey, formatTilePath, HASH_BYTES, MAX_TX_BYTES, mustHold } from '@pawl/protocol';
import { ownSignature, parseEntryBundle, parseFrames, TILE_WIDTH } from '@pawl/protocol';
import { toUtf8, verifyBatch, verifyBlock } from '@pawl/protocol';
import { cosignatureBy, PawlError, verifyCheckpoint, verifyQuorum } from '@pawl/protocol';
import type { Batch, Block, Frames, ParametersOf, Policy, PublicConfig, ReadTile } from '@pawl/protocol';
import type { RouteName, Tile, TreeHead, Verifier } from '@pawl/protocol';
import { StoredBatch } from '../batch-maker/events';
import { StoredBlock, StoredConfig } from '../block-producer/events';
import type { LogName } from '../gatherer/events';
import { Hash } from '../stored';
import type { AnswerLimits, SourcePort } from './ports';

const MIB = 1024 * 1024;
const SMALL: AnswerLimits = { maxBytes: MIB, timeoutMs: 5000 };
/** A node cuts a page of bodies at 4 MiB, after the body that passes that. */
const BODIES: AnswerLimits = { maxBytes: 5 * MIB + MAX_TX_BYTES, timeoutMs: 30_000 };
const CONTENTS: AnswerLimits = { maxBytes: 32 * MIB, timeoutMs: 60_000 };
/** The first block of a config may also have the writes of `genesis` or `migrate`. */
const CONTENTS_WITH_SETUP: AnswerLimits = { maxBytes: 96 * MIB, timeoutMs: 180_000 };
/** Parsing takes time and memory by the number of values in a page, far more than by its size. */
const MANY_VALUES = 500_000;

export interface SignedTree extends TreeHead {
  readonly checkpoint: string;
}

const Config = StoredConfig.omit('params');
const Proof = Schema.Struct({ hashes: Schema.Array(Hash) });

const utf8 = new TextDecoder();

/** A source's public API. Each header and checkpoint that it gives has the chain's signature, and nothing else. */
export class SourceApi {
  /** The last answer for each head. Most polls bring the same again, and signatures are costly to verify. */
  private readonly heads = new Map<string, { readonly text: string; readonly verified: unknown }>();
  /** The first block of the last page that was left unparsed. */
  private putOffAt = -1;

  constructor(
    private readonly port: SourcePort,
    private readonly key: Verifier,
  ) {}

  async isMirror(): Promise<boolean> {
    return (await this.json('getChain', {})).mirrored === true;
  }

  async latestBatch(): Promise<Batch> {
    const text = await this.text('getBatch', { number: 'latest' });
    return this.head('batch', text, () => this.signedBatch(JSON.parse(text)));
  }

  /** Each is verified only as it is taken, since a caller seldom needs all. */
  async batches(from: number, limit: number): Promise<Iterable<Batch>> {
    const { batches } = await this.json('listBatches', { from, limit });
    return numbered('batch', batches, from, limit, (each) => this.signedBatch(each));
  }

  async latestBlock(): Promise<Block> {
    const text = await this.text('getBlock', { number: 'latest' });
    return this.head('block', text, () => this.signedBlock(JSON.parse(text)));
  }

  async blocks(from: number, limit: number): Promise<Iterable<Block>> {
    const { blocks } = await this.json('listBlocks', { from, limit });
    return numbered('block', blocks, from, limit, (each) => this.signedBlock(each));
  }

  /** At least one, and not verified. */
  async bodies(from: number, limit: number): Promise<Frames> {
    const frames = parseFrames(await this.port.get('listTxs', { from, limit, packed: true }, BODIES), limit);
    mustHold(frames.bytes.length > 0, `it withholds transaction ${from}`);
    return frames;
  }

  /**
   * The receipts and the diff of at least one block, not verified. An honest block may be costly to parse too. So such a
   * page is refused once, and is parsed if the mirror comes back for it, which means that no other source has helped.
   */
  async contents(from: number, limit: number, mayHaveSetup: boolean): Promise<unknown[]> {
    const page = { from, limit, receipts: true, diff: true };
    const answer = await this.port.get('listBlocks', page, mayHaveSetup ? CONTENTS_WITH_SETUP : CONTENTS);
    if (this.putOffAt !== from && mayHoldMoreValues(answer, MANY_VALUES)) {
      this.putOffAt = from;
      throw new Error(`its page from block ${from} is costly to parse, so any other source is asked first`);
    }
    const { blocks } = parseObject(utf8.decode(answer));
    mustHold(Array.isArray(blocks) && blocks.length > 0, `it withholds block ${from}`);
    return blocks.slice(0, limit) as unknown[];
  }

  /** Not verified. */
  async config(number: number): Promise<PublicConfig> {
    const { config } = await this.json(
      'getBlock',
      { number, config: true },
      { ...SMALL, maxBytes: 16 * 1024 },
    );
    return shaped('config', Config, config);
  }

  async blockLogHead(): Promise<SignedTree> {
    const key = blockLogKey(this.key);
    const note = await this.checkpoint('blocks');
    return this.head('block log', note, () => ({
      ...verifyCheckpoint(note, key),
      checkpoint: ownSignature(note, key),
    }));
  }

  /** With the policy's cosignatures and no others. Null if the source has none with a quorum yet. */
  async witnessedHead(log: LogName, policy: Policy): Promise<SignedTree | null> {
    const key = log === 'txs' ? this.key : blockLogKey(this.key);
    const note = await this.checkpoint(log, true).catch((error: unknown) => {
      if (!(error instanceof PawlError && error.code === 'not_yet')) throw error;
    });
    if (note === undefined) return null;
    return this.head(`witnessed ${log}`, note, () => {
      const tree = verifyCheckpoint(note, key);
      verifyQuorum(note, policy);
      const lines = policy.witnesses.map((witness) => cosignatureBy(note, witness.key) ?? '');
      return { ...tree, checkpoint: ownSignature(note, key) + lines.join('') };
    });
  }

  private head<Head>(name: string, text: string, verify: () => Head): Head {
    if (this.heads.get(name)?.text !== text) this.heads.set(name, { text, verified: verify() });
    return this.heads.get(name)?.verified as Head;
  }

  private checkpoint(log: LogName, witnessed?: true): Promise<string> {
    return this.text(log === 'txs' ? 'getCheckpoint' : 'getBlockLogCheckpoint', { witnessed });
  }

  /** The block log's entries from `start` up to `end`, not verified. */
  async entries(start: number, end: number): Promise<Uint8Array[]> {
    const entries: Uint8Array[] = [];
    for (let next = start; next < end; next = start + entries.length) {
      const index = Math.floor(next / TILE_WIDTH);
      const width = Math.min(TILE_WIDTH, end - index * TILE_WIDTH);
      const bundle = parseEntryBundle(await this.tile({ level: 'entries', index, width }));
      mustHold(bundle?.length === width, `bundle ${index} of its block log does not have ${width} entries`);
      entries.push(...bundle.slice(next % TILE_WIDTH));
    }
    return entries;
  }

  readonly blockLogTiles: ReadTile = (level, index, width) => this.tile({ level, index, width });

  async consistency(log: LogName, from: number, to: number): Promise<readonly string[]> {
    if (from === to) return [];
    const name = log === 'txs' ? 'getConsistencyProof' : 'getBlockLogConsistencyProof';
    return shaped('proof', Proof, await this.json(name, { from, to })).hashes;
  }

  async inclusion(index: number, size: number): Promise<readonly string[]> {
    return shaped('proof', Proof, await this.json('getInclusionProof', { index, size })).hashes;
  }

  private tile(tile: Tile): Promise<Uint8Array> {
    const limits = { ...SMALL, maxBytes: 3 * HASH_BYTES * TILE_WIDTH };
    return this.port.get('getBlockLogTile', { tile: formatTilePath(tile).slice('tile/'.length) }, limits);
  }

  private signedBatch(given: unknown): Batch {
    const batch = shaped('batch', StoredBatch, given);
    verifyBatch(batch, this.key);
    return { ...batch, checkpoint: ownSignature(batch.checkpoint, this.key) };
  }

  private signedBlock(given: unknown): Block {
    const block = shaped('block', StoredBlock, given);
    verifyBlock(block, this.key);
    return block;
  }

  private async text<Name extends RouteName>(
    name: Name,
    values: ParametersOf<Name>,
    limits = SMALL,
  ): Promise<string> {
    return utf8.decode(await this.port.get(name, values, limits));
  }

  private async json<Name extends RouteName>(
    name: Name,
    values: ParametersOf<Name>,
    limits = SMALL,
  ): Promise<Readonly<Record<string, unknown>>> {
    return parseObject(await this.text(name, values, limits));
  }
}

function parseObject(text: string): Readonly<Record<string, unknown>> {
  const parsed: unknown = JSON.parse(text);
  mustHold(typeof parsed === 'object' && parsed !== null, 'its answer is no JSON object');
  return parsed as Record<string, unknown>;
}

/** Each value inside a JSON text follows a mark of its own: a comma, or the bracket that opens its parent. */
function mayHoldMoreValues(json: Uint8Array, limit: number): boolean {
  let count = 0;
  for (const mark of toUtf8(',[{'))
    for (let at = json.indexOf(mark); at >= 0 && count <= limit; at = json.indexOf(mark, at + 1)) count++;
  return count > limit;
}

/** A copy that has only the schema's fields. */
function shaped<T>(noun: string, schema: Schema.Schema<T>, given: unknown): T {
  const decoded = Schema.decodeUnknownOption(schema)(given);
  mustHold(decoded._tag === 'Some', `it gave a malformed ${noun}`);
  return decoded.value;
}

function* numbered<Header extends { readonly number: number }>(
  noun: string,
  page: unknown,
  from: number,
  limit: number,
  verified: (given: unknown) => Header,
): Generator<Header, void> {
  mustHold(Array.isArray(page) && page.length > 0, `it withholds ${noun} ${from}`);
  for (const [at, given] of page.slice(0, limit).entries()) {
    const header = verified(given);
    mustHold(header.number === from + at, `it gave ${noun} ${header.number} for ${noun} ${from + at}`);
    yield header;
  }
}
