import { randomBytes } from 'node:crypto';
import { Agent, request, type OutgoingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { BYTES_TYPE, JSON_TYPE, MAX_REQUEST_TXS, NDJSON_TYPE, PLACEMENT_TYPE } from '@pawl/protocol';
import { toFrames } from '@pawl/protocol';
import { newBodies, using, WARM_UP_SECONDS } from '../load';
import { startPawl } from '../pawl';
import { interleave, median, millis, percentile, perSecond, printTable } from '../report';
import type { Scenario } from '../scenario';

const FLOODERS = 16;
const QUIET_INTERVAL_MS = 20;
const REFUSED_PAUSE_MS = 50;

export interface Flood {
  readonly name: string;
  readonly query?: string;
  readonly headers: OutgoingHttpHeaders;
  /** Makes one caller, which gives the body of each of its requests. */
  readonly caller: () => () => Uint8Array;
}

interface Outcome {
  readonly p50Ms: number;
  readonly p99Ms: number;
  readonly floodRate: number;
}

const FRAMES = { 'content-type': BYTES_TYPE, accept: PLACEMENT_TYPE };
const JSON_BODY = { 'content-type': JSON_TYPE };

const each = <T>(make: (i: number) => T): T[] => Array.from({ length: MAX_REQUEST_TXS }, (_, i) => make(i));
const texts = (): string[] => each(() => randomBytes(16).toString('hex'));
const frames = (): Uint8Array => toFrames(texts().map((text) => Buffer.from(text))).bytes;
const json = (): Uint8Array => Buffer.from(JSON.stringify({ txs: texts() }));

/** From its second request on, such a caller sends only duplicates. */
function repeating(make: () => Uint8Array): Flood['caller'] {
  return () => {
    const body = make();
    return () => body;
  };
}

export const FLOODS: readonly Flood[] = [
  { name: 'duplicates', headers: FRAMES, caller: repeating(frames) },
  {
    name: 'one-byte bodies',
    headers: FRAMES,
    caller: repeating(() => toFrames(each((i) => Uint8Array.of(i))).bytes),
  },
  { name: 'new bodies', headers: FRAMES, caller: () => () => toFrames(newBodies(MAX_REQUEST_TXS)).bytes },
  { name: 'duplicates as JSON', headers: JSON_BODY, caller: repeating(json) },
  {
    name: 'duplicates as gzipped NDJSON',
    headers: { 'content-type': NDJSON_TYPE, 'content-encoding': 'gzip' },
    caller: repeating(() => gzipSync(`"${texts().join('"\n"')}"\n`)),
  },
  { name: 'duplicates with a wait', query: '?wait=batched', headers: JSON_BODY, caller: repeating(json) },
];

/** False if the node has no room for it. */
function post(url: string, agent: Agent, headers: OutgoingHttpHeaders, body: Uint8Array): Promise<boolean> {
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', agent, headers }, (response) => {
      const { statusCode } = response;
      if (statusCode !== 200 && statusCode !== 429) reject(new Error(`${url} answered ${statusCode}`));
      response.resume().on('end', () => resolve(statusCode === 200));
    })
      .on('error', reject)
      .end(body);
  });
}

/** Times submits to the chain `quiet` while `main` is flooded. */
export async function quietBeside(url: string, flood: Flood | null, seconds: number): Promise<Outcome> {
  const agent = new Agent({ keepAlive: true });
  const callers = flood ? Array.from({ length: FLOODERS }, flood.caller) : [];
  const began = performance.now() + WARM_UP_SECONDS * 1000;
  const end = began + seconds * 1000;

  let flooded = 0;
  const flooding = callers.map(async (nextBody) => {
    const target = `${url}/v1/chains/main/txs/bulk${flood?.query ?? ''}`;
    while (performance.now() < end) {
      if (!(await post(target, agent, flood?.headers ?? {}, nextBody()))) await sleep(REFUSED_PAUSE_MS);
      else if (performance.now() > began) flooded += MAX_REQUEST_TXS;
    }
  });

  async function timeOne(): Promise<number> {
    const sent = performance.now();
    if (await post(`${url}/v1/chains/quiet/txs`, agent, {}, randomBytes(200)))
      return performance.now() - sent;
    throw new Error('The quiet chain was refused');
  }
  // Submits leave on schedule. A caller that awaited each one would hide a stall behind a single slow sample.
  const timed: Promise<number>[] = [];
  for (; performance.now() < end; await sleep(QUIET_INTERVAL_MS)) {
    const timing = timeOne();
    if (performance.now() > began) timed.push(timing);
  }
  const [latencies] = await Promise.all([Promise.all(timed), ...flooding]);
  agent.destroy();
  const floodRate = flooded / ((performance.now() - began) / 1000);
  return { p50Ms: median(latencies), p99Ms: percentile(latencies, 0.99), floodRate };
}

export const fairness: Scenario = {
  name: 'fairness',
  description: `a quiet chain's submits while ${FLOODERS} callers flood another chain`,
  async run({ seconds, rounds }) {
    const floods = [null, ...FLOODS];
    const outcomes = await interleave(rounds, floods, (flood) =>
      using(startPawl({ config: { chains: { main: {}, quiet: {} } } }), ({ url }) =>
        quietBeside(url, flood, seconds),
      ),
    );
    printTable(
      ['Flood', 'Quiet p50', 'Quiet p99', 'Flood answered'],
      outcomes.map((runs, i) => [
        floods[i]?.name ?? 'none',
        millis(median(runs.map(({ p50Ms }) => p50Ms))),
        millis(median(runs.map(({ p99Ms }) => p99Ms))),
        perSecond(median(runs.map(({ floodRate }) => floodRate))),
      ]),
    );
  },
};
