import { isUtf8 } from 'node:buffer';
import { connect, type VerifiedTx } from '@pawl/client';
import { printable, toBase64 } from '@pawl/protocol';
import { notice, printInTurn } from '../output';
import { reach } from '../reach';
import { pinned, readTrust } from '../trust';
import type { TailFlags } from './tail';

const WRITE_CHARS = 64 * 1024;

export async function tail(flags: TailFlags): Promise<void> {
  const options = await reach(flags, await readTrust(flags));
  const info = await connect(options).info();
  const verifierKey = options.verifierKey ?? info.verifierKey ?? undefined;
  if (!options.verifierKey && verifierKey)
    notice(`trusting the node's key; pin it with --key ${verifierKey}`);
  const chain = connect(pinned(options, verifierKey));
  const format = flags.json ? (tx: VerifiedTx): string => JSON.stringify(tx) : formatText;

  let from = flags.from === 'now' ? info.size : flags.from;
  if (!flags.untilIdle) return print(chain.follow({ from }), format);
  // With nothing to print, a wrong key would otherwise pass.
  await chain.batch('latest');
  for (let to = info.size; from < to; [from, to] = [to, (await chain.info()).size])
    await print(chain.follow({ from, to }), format);
}

function formatText(tx: VerifiedTx): string {
  const text = Buffer.from(tx.body.buffer, tx.body.byteOffset, tx.body.length);
  return `${tx.index}\t${isUtf8(text) ? printable(text.toString()) : `base64:${toBase64(tx.body)}`}`;
}

/** Writes many lines at a time, and no faster than stdout takes them. */
async function print(txs: AsyncIterable<VerifiedTx>, format: (tx: VerifiedTx) => string): Promise<void> {
  let text = '';
  try {
    for await (const tx of txs) {
      text += `${format(tx)}\n`;
      if (text.length < WRITE_CHARS && tx.index + 1 < tx.batch.end) continue;
      const written = printInTurn(text);
      text = '';
      await written;
    }
  } finally {
    process.stdout.write(text);
  }
}
