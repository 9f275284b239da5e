import { addAbortSignal } from 'node:stream';
import * as ArrayFormatter from '@effect/schema/ArrayFormatter';
import * as Schema from '@effect/schema/Schema';
import { BODY_SCHEMAS, ConfigError, PawlError } from '@pawl/protocol';
import { backupOf } from '@pawl/recovery';
import { quoted } from '../http/problem';
import type { Handlers } from '../http/route';

const { Settlement } = BODY_SCHEMAS;

const command =
  (name: 'pause' | 'resume' | 'flush'): Handlers['pause'] =>
  ({ chain }) =>
    chain[name]().then(() => chain.info());

export const adminHandlers = {
  pause: command('pause'),
  resume: command('resume'),
  flush: command('flush'),
  async settle(call) {
    await call.chain.settle(decodeSettlement(await call.json()));
    return call.chain.heads();
  },
  async reload({ services: { reloader } }) {
    if (!reloader) throw new PawlError('conflict', 'this node has no config to reload');
    return reloader.reload().catch((error: unknown) => {
      throw error instanceof ConfigError ? new PawlError('invalid', error.message) : error;
    });
  },
  backup: ({ node, signal }) => addAbortSignal(signal, backupOf(node)),
  peerBackup: ({ node }) => backupOf(node),
  peerEvents: ({ node }, { after, digest = false }) => node.cluster?.historyAfter(after, digest),
} satisfies Partial<Handlers>;

function decodeSettlement(body: unknown): typeof Settlement.Type {
  const decoded = Schema.decodeUnknownEither(Settlement)(body, { onExcessProperty: 'error' });
  if (decoded._tag === 'Right') return decoded.right;
  const field = ArrayFormatter.formatErrorSync(decoded.left)[0]?.path[0];
  const culprit = field === undefined ? '' : `; see ${quoted(String(field))}`;
  throw new PawlError(
    'invalid',
    `the body must be {"safe"?, "finalized"?} with block numbers, or {"confirm"} with a kind of settlement${culprit}`,
  );
}
