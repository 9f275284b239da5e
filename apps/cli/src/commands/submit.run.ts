import { setMaxListeners } from 'node:events';
import { connect, type Chain } from '@pawl/client';
import { ERROR_STATUS, MAX_TX_BYTES, PawlError, type Refusal, type WaitLevel } from '@pawl/protocol';
import { EXIT_FAILED, UsageError } from '../failure';
import { malformed, type Entries, type Entry } from '../input/entry';
import { openInput, type Input } from '../input/open';
import { readEntries } from '../input/read';
import { notice, printJson, printLine } from '../output';
import { startProgress } from '../progress';
import { reach } from '../reach';
import type { SubmitFlags } from './submit';
import { Tally } from './submit.tally';

const CALL_BYTES = 256 * 1024;
/** How many calls may be made ahead of the node's answers. */
const MAX_CALLS_AHEAD = 16;

const TOO_LARGE: Refusal = { code: 'too_large', detail: `no chain takes more than ${MAX_TX_BYTES} bytes` };

export async function submit(file: string | undefined, flags: SubmitFlags): Promise<void> {
  if (flags.delimiter !== undefined && flags.format !== 'csv')
    throw new UsageError('--delimiter goes with --format csv');
  if (flags.encoding !== undefined && flags.format === 'lines')
    throw new UsageError('--format lines converts nothing; with --encoding, leave it out');
  const input = await openInput(file);
  const tally = new Tally();
  try {
    const chain = connect(await reach(flags));
    await checkAndSend(chain, input, flags, tally);
    if (flags.wait && tally.last) await waitFor(chain, tally.last.body, flags.wait);
  } catch (error) {
    if (tally.last && !(error instanceof UsageError))
      notice(`stopped after ${tally.toString()}; it is safe to send the same input again`);
    throw error;
  } finally {
    await input.close();
  }
  report(tally, flags);
}

async function checkAndSend(chain: Chain, input: Input, flags: SubmitFlags, tally: Tally): Promise<void> {
  const isVerbatim = flags.raw || (flags.format === 'lines' && flags.source === undefined);
  const isChecked = input.bytes !== undefined && !isVerbatim;
  try {
    if (isChecked) await check(chain, input, flags);
    await send(chain, input, readEntries(input, flags, isChecked ? undefined : warn), tally);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(`${error.message}\n${describeSent(tally)}`, { cause: error });
  }
}

function warn(warning: string): void {
  notice(`warning: ${warning}`);
}

/** Reads a file to its end without sending any of it, since what is sequenced cannot be taken back. */
async function check(chain: Chain, input: Input, flags: SubmitFlags): Promise<void> {
  const limit = await maxTxBytesOf(chain);
  const progress = await startProgress();
  try {
    for await (const group of readEntries(input, flags, warn)) {
      for (const { line, body } of group)
        if (!body || body.length > limit) throw tooLarge(line, limit, flags);
      progress.update(input.bytesRead, input.bytes, 'checking');
    }
  } finally {
    progress.stop();
  }
}

/** A node of an earlier release does not tell its limit, and a chain may take submits from those who cannot read it. */
async function maxTxBytesOf(chain: Chain): Promise<number> {
  try {
    return (await chain.info()).maxTxBytes ?? MAX_TX_BYTES;
  } catch (error) {
    if (error instanceof PawlError && error.code === 'unauthorized') return MAX_TX_BYTES;
    throw error;
  }
}

function tooLarge(line: number, limit: number, { format }: SubmitFlags): UsageError {
  const problem = `the transaction is larger than the ${limit} bytes that this chain can take (too_large)`;
  return malformed(
    line,
    format ? problem : `${problem}; if it is a JSON array, --format json sends each element`,
  );
}

/** If the input fails, what was read before is still answered, so that the tally says exactly what was sent. */
async function send(chain: Chain, input: Input, entries: Entries, tally: Tally): Promise<void> {
  const isTyped = input.name === '' && process.stdin.isTTY;
  if (isTyped) notice('Type one transaction a line, and end with Ctrl-D.');
  const progress = isTyped ? undefined : await startProgress();
  const stop = new AbortController();
  const ahead: Promise<void>[] = [];

  async function call(entries: readonly Entry[], upTo: number): Promise<void> {
    const bodies = entries.flatMap((entry) => entry.body ?? []);
    // Entries are counted in order, even when these need no request.
    const [answers] = await Promise.all([chain.submitMany(bodies, { signal: stop.signal }), ahead.at(-1)]);
    const results = answers.values();
    for (const { line, body } of entries) {
      const result = (body && results.next().value) ?? { error: TOO_LARGE };
      if (!('error' in result)) tally.accept(line, result, body as Uint8Array);
      // The fault is not this entry's, and going on would let later entries overtake it.
      else if (ERROR_STATUS[result.error.code] >= 429)
        throw new PawlError(result.error.code, result.error.detail);
      else tally.refuse(line, result.error);
    }
    progress?.update(upTo, input.bytes, tally.toString());
  }

  function fail(error: unknown): Promise<void> {
    stop.abort(error);
    return input.close();
  }

  setMaxListeners(2 * MAX_CALLS_AHEAD, stop.signal);
  try {
    for await (const some of inCalls(entries)) {
      stop.signal.throwIfAborted();
      if (ahead.push(call(some, input.bytesRead).catch(fail)) >= MAX_CALLS_AHEAD) await ahead.shift();
    }
  } finally {
    await Promise.all(ahead);
    progress?.stop();
    stop.signal.throwIfAborted();
  }
}

async function* inCalls(entries: Entries): AsyncGenerator<Entry[]> {
  for await (const group of entries) {
    const some: Entry[] = [];
    let bytes = 0;
    for (const entry of group) {
      some.push(entry);
      bytes += entry.body?.length ?? 0;
      if (bytes < CALL_BYTES) continue;
      yield some.splice(0);
      bytes = 0;
    }
    if (some.length > 0) yield some;
  }
}

async function waitFor(chain: Chain, body: Uint8Array, wait: WaitLevel): Promise<void> {
  if (process.stderr.isTTY) notice(`waiting until all are ${wait}`);
  try {
    await chain.submit(body, { wait });
  } catch (error) {
    // Its receipt is in cold storage, and only what is finalized is archived.
    if (!(error instanceof PawlError) || error.code !== 'pruned') throw error;
  }
}

function describeSent(tally: Tally): string {
  if (tally.lastLine === undefined) return 'nothing was sent';
  const count = tally.new + tally.duplicate + tally.refused;
  return `the first ${count} were sent, up to line ${tally.lastLine}, and nothing after them: ${tally.toString()}`;
}

function report(tally: Tally, flags: SubmitFlags): void {
  const last = tally.last ? { index: tally.last.index, id: tally.last.id } : null;
  const { duplicate, refused, refusals, firstRepeat } = tally;
  if (flags.json) printJson({ new: tally.new, duplicate, refused, last, refusals });
  else printLine(tally.toString() + (last ? `; the last is index ${last.index}, id ${last.id}` : ''));
  if (firstRepeat !== undefined && flags.format !== 'lines' && flags.source === undefined)
    notice(
      `line ${firstRepeat} repeats an earlier one, and equal bodies are stored once; --source NAME keeps them apart`,
    );
  if (refused > 0) process.exitCode = EXIT_FAILED;
}
