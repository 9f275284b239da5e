import fc from 'fast-check';
import { readLines } from './lines';

/** Bytes as latin1 text, so that any byte can be written down. */
async function linesOf(input, chunkBytes = 1000, maxBytes = 20) {
  async function* chunks() {
    for (let at = 0; at < input.length; at += chunkBytes)
      yield Buffer.from(input.slice(at, at + chunkBytes), 'latin1');
  }
  const found = [];
  for await (const lines of readLines(chunks(), maxBytes))
    found.push(...lines.map(({ line, body }) => [line, body?.toString('latin1')]));
  return found;
}

const BOM = '\xef\xbb\xbf';

describe('lines', () => {
  it('lose their ends, a leading BOM and blank lines, and nothing else', async () => {
    expect(await linesOf(`${BOM} a \r\n\r\n \t\n${BOM}b\n\xff\0\rc\r\r\nlast`)).toEqual([
      [1, ' a '],
      [4, `${BOM}b`],
      [5, '\xff\0\rc\r'],
      [6, 'last'],
    ]);
  });

  it('are the same wherever the chunks are cut, and those too long are counted but not held', async () => {
    const bodies = fc.array(fc.stringMatching(/^[a-c\x80]{1,30}$/, { size: 'max' }));
    const form = fc.tuple(fc.constantFrom('', BOM), fc.constantFrom('\n', '\r\n'), fc.boolean());
    await fc.assert(
      fc.asyncProperty(
        bodies,
        form,
        fc.integer({ min: 1, max: 40 }),
        async (list, [bom, end, ended], chunkBytes) => {
          const input = bom + list.join(end) + (ended ? end : '');
          expect(await linesOf(input, chunkBytes)).toEqual(
            list.map((body, i) => [i + 1, body.length > 20 ? undefined : body]),
          );
        },
      ),
      { seed: 1, numRuns: 500 },
    );
  });

  it.each([
    ['\xff\xfea\0\r\0\n\0b\0', 'UTF-16'],
    ['\xfe\xff\0a\0\n', 'UTF-16'],
    ['\xff\xfea\0', 'UTF-16'],
    ['a\rb\r', 'CR alone'],
    ['a\r'.repeat(50), 'CR alone'],
  ])('are not guessed from %j', async (input, cause) => {
    await expect(linesOf(input)).rejects.toThrow(cause);
  });
});
