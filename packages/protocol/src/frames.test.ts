import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { frameBody, frameCount, hashFrames, parseFrames, sliceFrames, toFrames, toHex } from './index';

const lists = fc.array(fc.uint8Array({ maxLength: 300 }));
const bodiesOf = (frames) => Array.from({ length: frameCount(frames) }, (_, i) => frameBody(frames, i));

describe('frames', () => {
  it('give back their bodies and ids, from the middle of a larger buffer too', () => {
    fc.assert(
      fc.property(lists, (bodies) => {
        const frames = parseFrames(Uint8Array.of(9, ...toFrames(bodies).bytes, 9).subarray(1, -1));
        expect(bodiesOf(frames)).toEqual(bodies);
        const ids = bodies.map((body) => createHash('sha256').update(body).digest('hex'));
        expect(toHex(hashFrames(frames))).toBe(ids.join(''));
      }),
      { seed: 1 },
    );
  });

  it('are sliced like arrays', () => {
    fc.assert(
      fc.property(lists, fc.nat(), fc.nat(), (bodies, a, b) => {
        const [start, end] = [a, b].map((n) => n % (bodies.length + 1)).sort((x, y) => x - y);
        expect(sliceFrames(toFrames(bodies), start, end)).toEqual(toFrames(bodies.slice(start, end)));
      }),
      { seed: 2 },
    );
  });

  it.each([
    ['000000016100', 'invalid', 'frame 1 at byte 5 ends inside its 4-byte length'],
    ['0000000261', 'invalid', 'frame 0 at byte 0 declares 2 bytes, but only 1 follow'],
    ['ffffffff61', 'invalid', 'frame 0 at byte 0 declares 4294967295 bytes, but only 1 follow'],
    ['000000000000000000000000', 'too_large', 'a request holds at most 2 transactions'],
  ])('are refused with the cause: %s', (hex, code, detail) => {
    expect(() => parseFrames(Buffer.from(hex, 'hex'), 2)).toThrow(expect.objectContaining({ code, detail }));
  });

  it('account for every byte of any input, or refuse it', () => {
    const outcomes = new Set();
    fc.assert(
      fc.property(fc.array(fc.constantFrom(0, 0, 0, 0, 0, 1, 2, 255), { maxLength: 16 }), (list) => {
        const bytes = Uint8Array.from(list);
        try {
          outcomes.add(toHex(toFrames(bodiesOf(parseFrames(bytes))).bytes) === toHex(bytes));
        } catch (error) {
          outcomes.add(error.code);
        }
      }),
      { seed: 3, numRuns: 3000 },
    );
    expect(outcomes).toEqual(new Set([true, 'invalid']));
  });
});
