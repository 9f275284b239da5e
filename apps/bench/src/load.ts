import { randomBytes } from 'node:crypto';
import type { Usage } from './processes';
import { percentile } from './report';

export const BODY_BYTES = 200;

export interface Shape {
  readonly name: string;
  readonly callers: number;
  readonly txsPerCall: number;
}

export const LONE: Shape = { name: 'lone', callers: 1, txsPerCall: 1 };
export const MANY: Shape = { name: 'many', callers: 64, txsPerCall: 1 };
export const BULK: Shape = { name: 'bulk', callers: 4, txsPerCall: 1000 };
export const SHAPES = [LONE, MANY, BULK];

/** Resolves once the bodies are durable and have their numbers. */
export type Caller = (bodies: readonly Buffer[]) => Promise<unknown>;

/** Something that orders transactions: Pawl, or a database used for the same job. */
export interface Target {
  /** One for each of the shape's callers. */
  callers(shape: Shape): Promise<Caller[]>;
  /** Finishes whatever follows an acknowledgement. It counts toward the run's time. */
  catchUp(): Promise<void>;
  /** Throws unless it holds exactly this many transactions, in good order. */
  verify(count: number): Promise<void>;
  usage(): Usage;
  stop(): Promise<void>;
}

export interface Load {
  readonly txs: number;
  readonly seconds: number;
  readonly rate: number;
  readonly p50Ms: number;
  readonly p99Ms: number;
}

const noise = randomBytes(4 * 1024 * 1024);
let serial = 0;

/** Random bytes, which do not compress, each made unique by a serial number. */
export function newBodies(count: number): Buffer[] {
  const from = Math.floor(Math.random() * (noise.length - count * BODY_BYTES));
  const all = Buffer.from(noise.subarray(from, from + count * BODY_BYTES));
  return Array.from({ length: count }, (_, i) => {
    all.writeDoubleBE(++serial, i * BODY_BYTES);
    return all.subarray(i * BODY_BYTES, (i + 1) * BODY_BYTES);
  });
}

/** Each caller sends its next call as soon as the last is answered, until the time or the count is reached. */
export async function drive(
  target: Pick<Target, 'callers' | 'catchUp'>,
  shape: Shape,
  {
    seconds = Infinity,
    txs: wanted = Infinity,
  }:
    { readonly seconds: number; readonly txs?: number } | { readonly seconds?: number; readonly txs: number },
  bodies: (count: number) => Buffer[] = newBodies,
): Promise<Load> {
  const callers = await target.callers(shape);
  const latencies: number[] = [];
  const began = performance.now();
  let txs = 0;
  await Promise.all(
    callers.map(async (call) => {
      while (txs < wanted && performance.now() - began < seconds * 1000) {
        const next = bodies(Math.min(shape.txsPerCall, wanted - txs));
        txs += next.length;
        const sent = performance.now();
        await call(next);
        latencies.push(performance.now() - sent);
      }
    }),
  );
  await target.catchUp();
  const elapsed = (performance.now() - began) / 1000;
  return {
    txs,
    seconds: elapsed,
    rate: txs / elapsed,
    p50Ms: percentile(latencies, 0.5),
    p99Ms: percentile(latencies, 0.99),
  };
}

export const WARM_UP_SECONDS = 3;

/** A timed run after a warm-up, which counts only if the target then verifies. */
export async function measure(target: Target, shape: Shape, seconds: number): Promise<Load & Usage> {
  const warmUp = await drive(target, shape, { seconds: WARM_UP_SECONDS });
  const before = target.usage();
  const load = await drive(target, shape, { seconds });
  const { cpuSeconds, peakBytes } = target.usage();
  await target.verify(warmUp.txs + load.txs);
  return { ...load, cpuSeconds: cpuSeconds - before.cpuSeconds, peakBytes };
}

/** Stops the target whatever `use` does. */
export async function using<T extends Pick<Target, 'stop'>, Result>(
  starting: Promise<T>,
  use: (target: T) => Promise<Result>,
): Promise<Result> {
  const target = await starting;
  try {
    return await use(target);
  } finally {
    await target.stop();
  }
}
