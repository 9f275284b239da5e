import * as Schema from '@effect/schema/Schema';
import type { WaitOptions } from '@pawl/node';
import { BatchPageSchema, BatchSchema, ChainInfoSchema, HashSchema, hasReached } from '@pawl/protocol';
import { parseTilePath, PawlError, TxPageSchema, TxStateSchema, type TxState } from '@pawl/protocol';
import { readState } from '../large-results';
import { count, countOr, hash, limit, optional, text, waiting } from '../parameters';
import { quoted } from '../problem';
import { BYTES, json, route, TEXT, type Route } from '../route';
import { asWaiter } from '../waiting';

const Proof = Schema.Struct({ hashes: Schema.Array(HashSchema) });
const id = hash('SHA-256 of the body.');

/** Transactions, the batches that sign their order, and proofs. */
export const orderRoutes: Route[] = [
  route({
    name: 'getChain',
    summary: "A chain's identity and size.",
    method: 'GET',
    path: '/v1/chains/{chain}',
    access: 'read-or-submit',
    answer: json(ChainInfoSchema),
    handle: ({ chain }) => chain.info(),
  }),

  route({
    name: 'listTxs',
    summary: 'A page of transactions, cut by count and by bytes.',
    method: 'GET',
    path: '/v1/chains/{chain}/txs',
    access: 'read',
    parameters: { from: optional(count('The first index, 0 unless given.')), limit },
    answer: json(TxPageSchema),
    large: true,
    handle: ({ chain }, page) => chain.txs(page),
  }),

  route({
    name: 'getTx',
    summary: 'How far a transaction has come.',
    method: 'GET',
    path: '/v1/chains/{chain}/txs/{id}',
    access: 'read-or-submit',
    parameters: { id, ...waiting },
    answer: json(TxStateSchema),
    async handle(call, { id, wait, timeoutMs }) {
      const read = async (options?: WaitOptions): Promise<TxState> =>
        readState(call, await call.chain.locate(id, options), id);
      if (!wait) {
        const place = call.services.capacity.queuedReads.take(call.chainName, 1);
        return read().finally(place.release);
      }
      const state = await asWaiter(call, () => read({ wait, timeoutMs, signal: call.signal }));
      if (!hasReached(state, wait)) call.reply.code(202);
      return state;
    },
  }),

  route({
    name: 'getTxProof',
    summary: 'A proof of inclusion that can be verified offline.',
    method: 'GET',
    path: '/v1/chains/{chain}/txs/{id}/proof',
    access: 'read',
    parameters: { id },
    answer: { [TEXT]: 'A C2SP tlog-proof.' },
    handle: ({ chain }, { id }) => chain.proof(id),
  }),

  route({
    name: 'listBatches',
    summary: 'A page of signed batches.',
    method: 'GET',
    path: '/v1/chains/{chain}/batches',
    access: 'read',
    parameters: { from: optional(count('The first number, 0 unless given.')), limit },
    answer: json(BatchPageSchema),
    large: true,
    handle: ({ chain }, page) => chain.batches(page),
  }),

  route({
    name: 'getBatch',
    summary: 'A signed batch.',
    method: 'GET',
    path: '/v1/chains/{chain}/batches/{number}',
    access: 'read',
    parameters: { number: countOr(['latest'], 'Which batch.') },
    answer: json(BatchSchema),
    handle: ({ chain }, { number }) => chain.batch(number),
  }),

  route({
    name: 'getInclusionProof',
    summary: 'An RFC 6962 inclusion proof.',
    method: 'GET',
    path: '/v1/chains/{chain}/proofs/inclusion',
    access: 'read',
    parameters: { index: count('The transaction.'), size: count('The tree, up to the latest checkpoint.') },
    answer: json(Proof),
    handle: async ({ chain }, { index, size }) => ({ hashes: await chain.inclusionProof(index, size) }),
  }),

  route({
    name: 'getConsistencyProof',
    summary: 'An RFC 6962 consistency proof.',
    method: 'GET',
    path: '/v1/chains/{chain}/proofs/consistency',
    access: 'read',
    parameters: { from: count('The smaller size.'), to: count('The larger, up to the latest checkpoint.') },
    answer: json(Proof),
    handle: async ({ chain }, { from, to }) => ({ hashes: await chain.consistencyProof(from, to) }),
  }),

  route({
    name: 'getCheckpoint',
    summary: 'The latest signed size and root.',
    method: 'GET',
    path: '/v1/chains/{chain}/checkpoint',
    access: 'read',
    answer: { [TEXT]: 'A C2SP tlog-checkpoint.' },
    handle: ({ chain }) => chain.checkpoint(),
  }),

  route({
    name: 'getTile',
    summary: 'A C2SP tile of the Merkle tree, or a bundle of ids.',
    method: 'GET',
    path: '/v1/chains/{chain}/tile/{tile*}',
    access: 'read',
    parameters: { tile: text('{L}/{N}[.p/{W}] or entries/{N}[.p/{W}], such as 0/x001/234.p/8.') },
    answer: { [BYTES]: 'Hashes of 32 bytes; in a bundle, each behind its 2-byte length.' },
    async handle({ chain, reply, services }, { tile: path }) {
      const tile = parseTilePath(`tile/${path}`);
      if (!tile)
        throw new PawlError('invalid', `${quoted(path)} is not a tile's path, such as 0/x001/234.p/8`);
      const bytes = await chain.tile(tile);
      const audience = services.access.isGuarded(chain.name) ? 'private' : 'public';
      reply.header('cache-control', `${audience}, max-age=31536000, immutable`);
      return bytes;
    },
  }),
];
