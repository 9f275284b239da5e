import { randomBytes } from 'node:crypto';
import { Agent, request, type OutgoingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { BYTES_TYPE, JSON_TYPE, NDJSON_TYPE, PIPE_TYPE, PLACEMENT_TYPE } from '@pawl/protocol';
import { FRAME_HEADER_BYTES, MAX_REQUEST_TXS, toFrames } from '@pawl/protocol';
import { BODY_BYTES, newBodies, using, WARM_UP_SECONDS } from '../load';
import { CLI, startPawl } from '../pawl';
import { interleave, median, millis, percentile, perSecond, printTable } from '../report';
import type { Scenario } from '../scenario';

const FLOODERS = 16;
const QUIET_INTERVAL_MS = 20;
const REFUSED_PAUSE_MS = 50;

/** A way of submitting. */
interface Way {
  readonly route: string;
  readonly headers: OutgoingHttpHeaders;
}

interface Flood {
  readonly name: string;
  readonly way: Way;
  /** Makes the function that gives the body of each of a caller's requests. */
  readonly caller: () => () => Uint8Array;
}

interface Outcome {
  readonly p50Ms: number;
  readonly p99Ms: number;
  readonly floodRate: number;
}

const SINGLE = { route: 'txs', headers: {} };
const FRAMES = { route: 'txs/bulk', headers: { 'content-type': BYTES_TYPE, accept: PLACEMENT_TYPE } };
const PIPE = { route: 'txs/pipe', headers: { 'content-type': PIPE_TYPE } };
const JSON_BULK = { route: 'txs/bulk', headers: { 'content-type': JSON_TYPE } };
const WAITING = { ...JSON_BULK, route: 'txs/bulk?wait=batched' };
const ZIPPED = { route: 'txs/bulk', headers: { 'content-type': NDJSON_TYPE, 'content-encoding': 'gzip' } };

const each = <T>(make: (i: number) => T): T[] => Array.from({ length: MAX_REQUEST_TXS }, (_, i) => make(i));
const texts = (): string[] => each(() => randomBytes(16).toString('hex'));
const frames = (): Uint8Array => toFrames(texts().map((text) => Buffer.from(text))).bytes;
const oneByte = (): Uint8Array => toFrames(each((i) => Uint8Array.of(i))).bytes;
const json = (): Uint8Array => Buffer.from(JSON.stringify({ txs: texts() }));
const zipped = (): Uint8Array => gzipSync(`"${texts().join('"\n"')}"\n`);

/** From its second request on, such a caller sends only duplicates. */
function repeating(make: () => Uint8Array): Flood['caller'] {
  return () => {
    const body = make();
    return () => body;
  };
}

/** It changes its bodies in place. Making new ones would hold up this process, which also times the quiet chain. */
function renewing(): () => Uint8Array {
  const body = Buffer.from(toFrames(newBodies(MAX_REQUEST_TXS)).bytes);
  const frameBytes = FRAME_HEADER_BYTES + BODY_BYTES;
  let round = 0;
  return () => {
    round++;
    for (let end = frameBytes; end <= body.length; end += frameBytes) body.writeUInt32BE(round, end - 4);
    return body;
  };
}

const FLOODS: readonly Flood[] = [
  { name: 'duplicates', way: FRAMES, caller: repeating(frames) },
  { name: 'one-byte bodies', way: FRAMES, caller: repeating(oneByte) },
  { name: 'new bodies', way: FRAMES, caller: renewing },
  { name: 'duplicates in pipes', way: PIPE, caller: repeating(() => toFrames([frames()]).bytes) },
  { name: 'duplicates as JSON', way: JSON_BULK, caller: repeating(json) },
  { name: 'duplicates with a wait', way: WAITING, caller: repeating(json) },
  { name: 'duplicates as gzipped NDJSON', way: ZIPPED, caller: repeating(zipped) },
];

/** Gives the status. A pipe that ends without an answer had no room, and counts as 429. */
function post(chainUrl: string, agent: Agent, { route, headers }: Way, body: Uint8Array): Promise<number> {
  return new Promise((resolve, reject) => {
    request(`${chainUrl}/${route}`, { method: 'POST', agent, headers }, (response) => {
      let status = 429;
      response.on('data', () => (status = response.statusCode ?? 0)).on('end', () => resolve(status));
    })
      .on('error', reject)
      .end(body);
  });
}

/** Times submits to the chain `quiet` while `main` is flooded. Null if the build does not take such requests. */
async function quietBeside(url: string, flood: Flood | null, seconds: number): Promise<Outcome | null> {
  const [main, quiet] = [`${url}/v1/chains/main`, `${url}/v1/chains/quiet`];
  const agent = new Agent({ keepAlive: true });
  if (flood && (await post(main, agent, flood.way, flood.caller()())) === 400) return null;
  const callers = flood ? Array.from({ length: FLOODERS }, () => ({ ...flood, next: flood.caller() })) : [];
  const began = performance.now() + WARM_UP_SECONDS * 1000;
  const end = began + seconds * 1000;

  let flooded = 0;
  const flooding = callers.map(async ({ way, next }) => {
    while (performance.now() < end) {
      const status = await post(main, agent, way, next());
      if (status === 429) await sleep(REFUSED_PAUSE_MS);
      else if (status !== 200) throw new Error(`The flooded chain answered ${status}`);
      else if (performance.now() > began) flooded += MAX_REQUEST_TXS;
    }
  });

  async function timeOne(): Promise<number> {
    const sent = performance.now();
    const status = await post(quiet, agent, SINGLE, randomBytes(200));
    if (status !== 200) throw new Error(`The quiet chain answered ${status}`);
    return performance.now() - sent;
  }
  // Submits leave on schedule. A caller that awaited each one would hide a stall behind a single slow sample.
  const timed: Promise<number>[] = [];
  for (; performance.now() < end; await sleep(QUIET_INTERVAL_MS)) {
    const timing = timeOne();
    if (performance.now() > began) timed.push(timing);
  }
  const [latencies] = await Promise.all([Promise.all(timed), ...flooding]);
  const floodRate = flooded / ((performance.now() - began) / 1000);
  agent.destroy();
  return { p50Ms: median(latencies), p99Ms: percentile(latencies, 0.99), floodRate };
}

function cellsOf(rounds: readonly (Outcome | null)[]): string[] {
  const outcomes = rounds.filter((outcome) => outcome !== null);
  if (outcomes.length < rounds.length) return ['not supported'];
  const typical = (key: keyof Outcome): number => median(outcomes.map((outcome) => outcome[key]));
  return [millis(typical('p50Ms')), millis(typical('p99Ms')), perSecond(typical('floodRate'))];
}

export const fairness: Scenario = {
  name: 'fairness',
  description: `a quiet chain's submits while ${FLOODERS} callers flood another chain`,
  async run({ seconds, rounds, against }) {
    const builds = [{ build: 'this', program: CLI }];
    if (against) builds.push({ build: 'other', program: against });
    const variants = [null, ...FLOODS].flatMap((flood) => builds.map((build) => ({ flood, ...build })));
    const config = { chains: { main: {}, quiet: {} } };
    const outcomes = await interleave(rounds, variants, ({ flood, program }) =>
      using(startPawl({ config, program }), ({ url }) => quietBeside(url, flood, seconds)),
    );
    printTable(
      ['Flood', 'Build', 'Quiet p50', 'Quiet p99', 'Flood answered'],
      variants.map(({ flood, build }, i) => [flood?.name ?? 'none', build, ...cellsOf(outcomes[i] ?? [])]),
    );
  },
};
