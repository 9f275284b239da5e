import { createHash, hash } from 'node:crypto';
import { hashPairs, hashShorts } from './in-place';

const INPUT_BYTES = 1000;

/** Runs `count` jobs over noise, and gives each job's offsets with the hash that it wrote. */
function run(count, offsetsOf, hashAll) {
  const memory = createHash('shake128', { outputLength: INPUT_BYTES + 32 * count })
    .update(String(count))
    .digest();
  const jobs = Array.from({ length: count }, (_, i) => [INPUT_BYTES + 32 * i, ...offsetsOf(i)]);
  hashAll(new DataView(memory.buffer, memory.byteOffset, memory.length), jobs.flat());
  return { memory, jobs, hashes: jobs.map(([at]) => memory.toString('hex', at, at + 32)) };
}

describe.each([300, 1, 0, 5, 128])('%i messages at any alignment hash as OpenSSL does', (count) => {
  test('as pairs', () => {
    const { memory, jobs, hashes } = run(
      count,
      (i) => [(i * 7) % 900, (i * 13) % 900],
      (...args) => hashPairs(count % 3, ...args),
    );
    const message = (...halves) =>
      Buffer.concat([Buffer.of(count % 3), ...halves.map((at) => memory.subarray(at, at + 32))]);
    expect(hashes).toEqual(jobs.map(([, left, right]) => hash('sha256', message(left, right))));
  });

  test('as short messages of every length', () => {
    const { memory, jobs, hashes } = run(count, (i) => [i, i + 55 - (i % 56)], hashShorts);
    expect(hashes).toEqual(jobs.map(([, start, end]) => hash('sha256', memory.subarray(start, end))));
  });
});

test('a message that needs two blocks is refused', () => {
  expect(() => run(1, () => [0, 56], hashShorts)).toThrow('56 bytes');
});
