import { brotliCompressSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { readEntries } from './read';

const [CSV, JSON_ARRAY] = [{ format: 'csv' }, { format: 'json' }];
const latin1 = (text) => Buffer.from(text, 'latin1');
const utf16 = (text) => Buffer.from(text, 'utf16le');

async function read(input, { name = '', chunkBytes = 65_536, ...flags } = {}) {
  const bytes = Buffer.from(input);
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes);
  }
  const found = { bodies: [], lines: [], warnings: [] };
  for await (const group of readEntries({ name, read: chunks }, flags, (text) => found.warnings.push(text)))
    for (const { line, body } of group) {
      found.bodies.push(body?.toString());
      found.lines.push(line);
    }
  return found;
}

/** Reads whole and a byte at a time, which must agree. */
async function bodiesOf(input, flags = {}) {
  const { bodies } = await read(input, flags);
  expect((await read(input, { ...flags, chunkBytes: 1 })).bodies).toEqual(bodies);
  return bodies;
}

describe('without --format', () => {
  it.each([
    '[INFO] started\n[INFO stopped\n',
    '[2024-01-01 12:00\nnext\n',
    '[1,2]\n[3,"]"]\n',
    '{"a":"\\"{"}\n{"b":\n',
    'BZh9 is no archive\nPK\n',
    '\x1b[31mred\x1b[0m\n8=FIX\x019=1\x01\n',
    'a\0b\nhello, world\n',
  ])('%j is lines, with no warning', async (input) => {
    expect(await read(input)).toMatchObject({ bodies: input.trimEnd().split('\n'), warnings: [] });
  });

  it('a log in Latin-1 is lines', async () => {
    expect((await read(latin1('caf\xe9\n'.repeat(2000)))).bodies).toHaveLength(2000);
  });

  it.each([
    ['[\n  1\n]', 'line 1: a JSON array goes on past this line; --format json'],
    ['\ufeff\r\n  [{"a": "]"},\r\n{}]', 'line 2: a JSON array'],
    ['[1\n,2]', 'a JSON array'],
    ['[{"a": NaN},\n{}]', 'a JSON array'],
    ['{\n  "a": 1\n}', 'a JSON object goes on past this line; --raw'],
    [gzipSync('[\n1]'), 'unpack the input and use --format lines'],
    [gzipSync(gzipSync('a')), 'compressed twice'],
    [gzipSync(`${'a.log'.padEnd(257, '\0')}ustar\0`), 'an archive'],
    [latin1('PK\x03\x04\x14\0'), 'a zip file or a spreadsheet'],
    [latin1('\x28\xb5\x2f\xfd\x04'), 'zstd'],
    ['BZh91AY&SY', 'bzip2'],
    [latin1('\xfd7zXZ\0'), 'xz'],
    [brotliCompressSync(Array.from({ length: 999 }, (_, i) => i ** 3).join('\n')), 'not text'],
    [latin1('\xff\xfe\0\0a\0\0\0'), 'UTF-32'],
    [utf16('no mark\n'), '--encoding utf-16le'],
    [utf16('no mark\n').swap16(), '--encoding utf-16be'],
  ])('what is not lines is refused (%#)', async (input, cause) => {
    await expect(read(input)).rejects.toThrow(cause);
  });

  it('a file that is named as JSON lines must hold nothing else', async () => {
    await expect(read('"é"\n{"a":1,}\n', { name: 'a.ndjson' })).rejects.toThrow(
      /line 2: the line is not JSON.*--format lines/,
    );
    await expect(read('{"a":1}\n{"a":{}', { name: 'a.jsonl' })).rejects.toThrow(
      'line 2: the JSON does not end',
    );
  });

  it.each([
    ['id,name\n1,a\n', '', '--format csv'],
    ['id;note\r\n"1\n2";a', '', '--format csv'],
    ['1\n2\n', 'A.TSV', '--format csv'],
    ['[{"a":1},{"a":2}]\n', '', '--format json'],
    ['[1,2,3]', 'a.json', '--format json'],
  ])('%j is lines, after a warning', async (input, name, flag) => {
    const { bodies, warnings } = await read(input, { name });
    expect([bodies, warnings]).toEqual([input.trim().split(/\r?\n/), [expect.stringContaining(flag)]]);
  });
});

describe('gzip', () => {
  it('is unpacked for every format, through all its members', async () => {
    expect(await bodiesOf(Buffer.concat([gzipSync('\ufeffa\nb'), gzipSync('c\n')]))).toEqual(['a', 'bc']);
    expect(await bodiesOf(gzipSync('[\n1]'), JSON_ARRAY)).toEqual(['1']);
    expect(await bodiesOf(gzipSync('a\n1'), CSV)).toEqual(['{"a":"1"}']);
  });

  it('is refused if it is cut short or damaged', async () => {
    const packed = gzipSync('a\nb\nc');
    await expect(read(packed.subarray(0, -8))).rejects.toThrow('line 3: the gzip data is cut short');
    await expect(read(packed.with(-5, 0))).rejects.toThrow('damaged');
    await expect(read(Buffer.concat([packed, latin1('appended\n')]))).rejects.toThrow('damaged');
    await expect(read(Buffer.concat([packed, Buffer.alloc(9), packed]))).rejects.toThrow(
      'other bytes follow',
    );
  });
});

describe('text that is not UTF-8', () => {
  it.each([
    [{}, 'é 😀\r\n\r\n上\ufffd\r\n'],
    [{ source: 's' }, 'é\n'],
    [JSON_ARRAY, '[\r\n"é 😀"]'],
    [CSV, 'id\tnote\r\n1\t"é\n😀"\r\n'],
  ])('gives the same transactions as UTF-8 would, if it is UTF-16 (%j)', async (flags, text) => {
    const expected = await bodiesOf(text, flags);
    const marked = `\ufeff${text}`;
    expect(expected[0]).toContain('é');
    for (const input of [utf16(marked), utf16(marked).swap16(), gzipSync(utf16(marked))])
      expect(await bodiesOf(input, flags)).toEqual(expected);
    expect(await bodiesOf(utf16(text), { ...flags, encoding: 'utf-16le' })).toEqual(expected);
  });

  it('is converted from the encoding that is named, unless a BOM names another', async () => {
    const flags = { ...CSV, encoding: 'windows-1252' };
    for (const input of [latin1('a\n\xe9\x80'), '\ufeffa\né€', utf16('\ufeffa\né€')])
      expect(await bodiesOf(input, flags)).toEqual(['{"a":"é€"}']);
    await expect(read(latin1('PK\x03\x04'), flags)).rejects.toThrow('a zip file');
  });

  it.each([
    [utf16('\ufeffa\nb\n\ud83d\nd\n'), {}, 'line 3: the text is not valid UTF-16LE'],
    [utf16('\ufeffa\nbc').subarray(0, -1), {}, 'line 2: the text is not valid UTF-16LE'],
    [utf16('\ufeffa\n'), { format: 'lines' }, 'the input is UTF-16'],
  ])('is refused if it is damaged, and by --format lines (%#)', async (input, flags, cause) => {
    for (const chunkBytes of [1, 99])
      await expect(read(input, { ...flags, chunkBytes })).rejects.toThrow(cause);
  });
});

describe('--format json', () => {
  it('keeps numbers, escapes and names as they are written', async () => {
    const input =
      '\ufeff[ 12345678901234567890, 1.0,-0,\r\n{"b": 1e400, "2": "\\u00e9 é", "b": [ ]}, "a, ]" ]\n';
    expect(await bodiesOf(input, JSON_ARRAY)).toEqual([
      '12345678901234567890',
      '1.0',
      '-0',
      '{"b":1e400,"2":"\\u00e9 é","b":[]}',
      '"a, ]"',
    ]);
  });

  it('gives the elements of any array, and takes a changed text only if JSON.parse does', async () => {
    const arrays = fc.array(fc.jsonValue({ maxDepth: 2, stringUnit: 'grapheme' }), { maxLength: 4 });
    const edit = fc.tuple(fc.nat(), fc.constantFrom('', ...'[]{},:"\\ \n0x'));
    await fc.assert(
      fc.asyncProperty(
        arrays,
        fc.nat(2),
        fc.integer({ min: 1, max: 30 }),
        edit,
        async (array, indent, chunkBytes, [at, put]) => {
          const flags = { ...JSON_ARRAY, chunkBytes };
          const text = [...JSON.stringify(array, null, indent)];
          expect((await read(text.join(''), flags)).bodies).toEqual(
            array.map((item) => JSON.stringify(item)),
          );

          const changed = text.with(at % text.length, put).join('');
          const expected = await Promise.resolve(changed)
            .then(JSON.parse)
            .catch(() => 'refused');
          const found = await read(changed, flags).then(
            ({ bodies }) => bodies.map((body) => JSON.parse(body)),
            () => 'refused',
          );
          expect(found).toEqual(Array.isArray(expected) ? expected : 'refused');
        },
      ),
      { seed: 1, numRuns: 300 },
    );
  });

  it.each([
    ['[\n{"a":\n1 2}]', 'line 3: found "2" where JSON needs , or }'],
    ['[1,\n]', 'line 2: found "]"'],
    ['[1,\n2\n\n', 'line 2: the input ends before its array does'],
    ['[1,\n"a\n"]', 'line 2: a string does not end'],
    ['[1]\n[2]', 'line 2: found "["'],
    ['[1]\nx', 'line 2: found "x"'],
    ['{"events":[]}', 'takes one array'],
    ['', 'empty'],
    [latin1('[\n"caf\xe9"]'), 'line 2: the text is not UTF-8'],
    [`[\n"${'x'.repeat(2e6)}`, 'line 2: the element is too large'],
    [`[\n${'['.repeat(1.1e6)}`, 'line 2: the element is too large'],
  ])('names the line that is malformed (%#)', async (input, cause) => {
    await expect(read(input, JSON_ARRAY)).rejects.toThrow(cause);
  });
});

describe('--format csv', () => {
  it.each([
    ['id,note\n1,"a,""é""\nb"\n'],
    ['\ufeffid;note\r\n\r\n1;"a,""é""\nb"\r\n;\r\n'],
    [' \n"id"\t"note"\r1\t"a,""é""\nb"'],
    ['sep=|\r\nid|note|\n1|"a,""é""\nb"|\n'],
  ])('reads %j', async (input) => {
    expect(await bodiesOf(input, CSV)).toEqual([JSON.stringify({ id: '1', note: 'a,"é"\nb' })]);
  });

  it('keeps every name, in the order of the header', async () => {
    expect(await bodiesOf('b,2024,__proto__\n007, x ,\n', CSV)).toEqual([
      '{"b":"007","2024":" x ","__proto__":""}',
    ]);
  });

  it.each([
    ['id, name\n1, a', 'keep their spaces'],
    ['1,a\n2,b', 'line 1 is taken for the header'],
  ])('warns of the header of %j', async (input, warning) => {
    expect((await read(input, CSV)).warnings).toEqual([expect.stringContaining(warning)]);
  });

  it('takes the one delimiter that fits the rows, and otherwise asks', async () => {
    expect(await bodiesOf('id;sum, net\n1;2\n', CSV)).toEqual(['{"id":"1","sum, net":"2"}']);
    await expect(read('id;sum, net\n1;2,5\n', CSV)).rejects.toThrow('--delimiter');
    await expect(read('a|b\n1|2\n', CSV)).rejects.toThrow('--delimiter');
    expect(await bodiesOf('a|b\n1|2,5', { ...CSV, delimiter: '|' })).toEqual(['{"a":"1","b":"2,5"}']);
  });

  it.each([
    ['a,b\r\n"1\r\n1",2\r\n\r\n3', 'line 5: the record has 1 field, and the header on line 1 has 2'],
    ['sep=,\na,b\n1,2,3\n', 'line 3: the record has 3 fields'],
    ['A title\na;b\n1;2\n', 'line 2: the record has 2 fields'],
    ['A title;\na;b\n1;2\n', 'with no title above it'],
    ['a,b,a\n1,2,3\n', 'line 1: the header has two columns named "a"'],
    [',a\n0,1\n', 'line 2: column 1 has a value, and no name'],
    ['a,b\n1,2\na,b\n', 'line 3: the record repeats the header'],
    ['a,b\n1,2\n3,"4\n5,6\n', 'line 3: a quote is never closed'],
    ['a,b\n1,"2"x\n', 'line 2: a field goes on after its closing quote'],
    [latin1('a,b\n1,caf\xe9\n'), 'line 2: the text is not UTF-8'],
    [`a,b\n1,"${'x'.repeat(1.2e6)}`, 'line 2: the record does not end'],
  ])('names the line that is malformed (%#)', async (input, cause) => {
    await expect(read(input, CSV)).rejects.toThrow(cause);
  });
});

describe('--source', () => {
  it.each([
    [undefined, '{"a":1}\n\n{"a":1}', [1, 3], '"{\\"a\\":1}"'],
    ['lines', '[\n[', [1, 2], '"["'],
    ['csv', 'a\n"x\ny"\n"x\ny"', [2, 4], '{"a":"x\\ny"}'],
    ['json', '[1.0, 1.0]', [1, 2], '1.0'],
  ])('keeps equal entries apart with --format %s', async (format, input, lines, data) => {
    expect(await bodiesOf(input, { format, source: 'a"b' })).toEqual(
      lines.map((line) => `{"source":"a\\"b","line":${line},"data":${data}}`),
    );
  });

  it('refuses a line that JSON cannot hold', async () => {
    await expect(read(latin1('a\n\xe9'), { source: 's' })).rejects.toThrow('line 2: the text is not UTF-8');
  });
});
