import { frameBody, frameCount, toFrames } from '@pawl/protocol';
import fc from 'fast-check';
import { SequencedRun } from '../sequencer/sequenced-run';
import { readingAhead } from './read-ahead';

const SIZE = 20_000;

/** A chain whose bodies are their indexes, in events of 700. */
function numberedChain(bodyBytes = 8) {
  const chain = {
    eventsRead: 0,
    broken: false,
    size: () => SIZE,
    async *runs(start, end) {
      for (let first = start - (start % 700); first < end && start < end; first += 700) {
        if (chain.broken) throw new Error('the disk is away');
        chain.eventsRead++;
        const bodies = Array.from({ length: 700 }, (_, i) => Buffer.from(`${first + i}`.padEnd(bodyBytes)));
        yield new SequencedRun({ start: first, end: first + 700, bodies: toFrames(bodies).bytes }).slice(
          start,
          end,
        );
      }
    },
  };
  return chain;
}

async function read(txs, start, end) {
  const indexes = [];
  for await (const { frames } of txs.runs(start, end))
    for (let i = 0; i < frameCount(frames); i++) indexes.push(Number(Buffer.from(frameBody(frames, i))));
  return indexes;
}

const range = (start, end) => Array.from({ length: end - start }, (_, i) => start + i);
const idle = () => new Promise(setImmediate);

test('it gives what was asked for, wherever its consumer goes', async () => {
  const moves = fc.array(fc.tuple(fc.integer({ min: -1500, max: 7000 }), fc.nat(2000)), { maxLength: 6 });
  const property = fc.asyncProperty(moves, async (steps) => {
    const txs = readingAhead(numberedChain());
    let start = 0;
    for (const [step, count] of steps) {
      start = Math.min(Math.max(0, start + step), SIZE - count);
      expect(await read(txs, start, start + count)).toEqual(range(start, start + count));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test('the next runs are at hand, and a failed read is reported only when its runs are needed', async () => {
  const chain = numberedChain();
  const txs = readingAhead(chain);
  await read(txs, 0, 2000);
  await idle();
  chain.broken = true;
  expect(await read(txs, 1900, 3900)).toEqual(range(1900, 3900));
  await expect(read(txs, 5000, 7000)).rejects.toThrow('the disk is away');
});

test('it holds few large transactions', async () => {
  const chain = numberedChain(2000);
  await read(readingAhead(chain), 0, 1);
  await idle();
  expect(chain.eventsRead).toBe(3);
});
