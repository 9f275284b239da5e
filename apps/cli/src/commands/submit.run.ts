import { setMaxListeners } from 'node:events';
import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { connect, type Chain } from '@pawl/client';
import { ERROR_STATUS, MAX_TX_BYTES, PawlError, type Refusal, type SubmitResult } from '@pawl/protocol';
import { asUsage, EXIT_FAILED } from '../failure';
import { readLines, type Line } from '../lines';
import { notice, printJson, printLine } from '../output';
import { startProgress } from '../progress';
import { reach } from '../reach';
import type { SubmitFlags } from './submit';

const CHUNK_BYTES = 256 * 1024;
/** How many chunks may be read ahead of the node's answers. */
const MAX_CHUNKS_AHEAD = 16;
const MAX_REFUSALS_SHOWN = 100;

const TOO_LARGE: Refusal = { code: 'too_large', detail: `no chain takes more than ${MAX_TX_BYTES} bytes` };

interface Input {
  readonly stream: Readable;
  /** Unknown for a pipe. */
  readonly bytes?: number;
}

class Tally {
  new = 0;
  duplicate = 0;
  refused = 0;
  readonly refusals: (Refusal & { line: number })[] = [];
  /** The transaction with the highest index: once it has reached a level, all have. */
  last: (SubmitResult & { body: Uint8Array }) | undefined;

  accept(result: SubmitResult, body: Uint8Array): void {
    this[result.duplicate ? 'duplicate' : 'new']++;
    if (result.index > (this.last?.index ?? -1))
      this.last = { index: result.index, id: result.id, duplicate: result.duplicate, body };
  }

  refuse(line: number, { code, detail }: Refusal): void {
    if (++this.refused === MAX_REFUSALS_SHOWN + 1) notice('further refusals are only counted');
    if (this.refused > MAX_REFUSALS_SHOWN) return;
    this.refusals.push({ line, code, detail });
    notice(`line ${line}: ${detail} (${code})`);
  }

  toString(): string {
    return `${this.new} new, ${this.duplicate} duplicate, ${this.refused} refused`;
  }
}

export async function submit(file: string | undefined, flags: SubmitFlags): Promise<void> {
  const input = file === undefined || file === '-' ? { stream: process.stdin } : await openFile(file);
  const tally = new Tally();
  try {
    const chain = connect(await reach(flags));
    await send(chain, input, flags.raw === true, tally);
    if (flags.wait && tally.last) {
      if (process.stderr.isTTY) notice(`waiting until all are ${flags.wait}`);
      await chain.submit(tally.last.body, { wait: flags.wait });
    }
  } catch (error) {
    if (tally.last) notice(`stopped after ${tally.toString()}; it is safe to send the same input again`);
    throw error;
  } finally {
    input.stream.destroy();
  }

  const last = tally.last ? { index: tally.last.index, id: tally.last.id } : null;
  const { duplicate, refused, refusals } = tally;
  if (flags.json) printJson({ new: tally.new, duplicate, refused, last, refusals });
  else printLine(tally.toString() + (last ? `; the last is index ${last.index}, id ${last.id}` : ''));
  if (refused > 0) process.exitCode = EXIT_FAILED;
}

function openFile(file: string): Promise<Input> {
  return asUsage(`cannot read ${file}`, async () => {
    const handle = await open(file);
    const stats = await handle.stat();
    const stream = handle.createReadStream({ highWaterMark: CHUNK_BYTES });
    if (!stats.isDirectory()) return { stream, bytes: stats.isFile() ? stats.size : undefined };
    stream.destroy();
    throw new Error('it is a directory');
  });
}

async function send(chain: Chain, { stream, bytes }: Input, raw: boolean, tally: Tally): Promise<void> {
  const isTyped = stream === process.stdin && process.stdin.isTTY;
  if (isTyped) notice('Type one transaction a line, and end with Ctrl-D.');
  const progress = isTyped ? undefined : await startProgress();
  const stop = new AbortController();
  const ahead: Promise<void>[] = [];
  let bytesRead = 0;

  async function* chunks(): AsyncGenerator<Buffer> {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      bytesRead += chunk.length;
      yield chunk;
    }
  }

  async function sendLines(lines: readonly Line[], upTo: number): Promise<void> {
    const bodies = lines.flatMap((line) => line.body ?? []);
    // Lines are counted in order, even when these need no request.
    const [answers] = await Promise.all([chain.submitMany(bodies, { signal: stop.signal }), ahead.at(-1)]);
    const results = answers.values();
    for (const { number, body } of lines) {
      const result = (body && results.next().value) ?? { error: TOO_LARGE };
      if (!('error' in result)) tally.accept(result, body as Uint8Array);
      // The fault is not this line's, and going on would let later lines overtake it.
      else if (ERROR_STATUS[result.error.code] >= 429)
        throw new PawlError(result.error.code, result.error.detail);
      else tally.refuse(number, result.error);
    }
    progress?.update(upTo, bytes, tally.toString());
  }

  function fail(error: unknown): void {
    stop.abort(error);
    stream.destroy();
  }

  setMaxListeners(2 * MAX_CHUNKS_AHEAD, stop.signal);
  try {
    for await (const lines of raw ? readWhole(chunks()) : readLines(chunks(), MAX_TX_BYTES)) {
      if (lines.length === 0) continue;
      if (ahead.push(sendLines(lines, bytesRead).catch(fail)) >= MAX_CHUNKS_AHEAD) await ahead.shift();
    }
  } catch (error) {
    fail(error);
  }
  await Promise.all(ahead);
  progress?.stop();
  stop.signal.throwIfAborted();
}

async function* readWhole(chunks: AsyncIterable<Buffer>): AsyncGenerator<Line[]> {
  let body = Buffer.alloc(0);
  for await (const chunk of chunks) {
    body = Buffer.concat([body, chunk]);
    if (body.length > MAX_TX_BYTES) break;
  }
  yield [{ number: 1, body: body.length > MAX_TX_BYTES ? undefined : body }];
}
