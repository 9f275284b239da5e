import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestEnd } from '../../../test/support/cleanup';
import { S3_ENV, startS3 } from '../../../test/support/s3';
import { Bucket } from './bucket';

Object.assign(process.env, S3_ENV, { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' });

const md5 = hash('md5', 'onetwo', 'buffer');
const NEVER = new AbortController().signal;
async function* bodyOf(...pieces) {
  for (const piece of pieces) {
    if (piece instanceof Error) throw piece;
    yield Buffer.from(piece);
  }
}

function open(settings, silenceMs) {
  const bucket = new Bucket({ region: null, ...settings }, silenceMs);
  onTestEnd(() => bucket.close());
  return bucket;
}

test('it stores and reads objects, and tells a missing object from a missing bucket', async () => {
  const s3 = await startS3();
  const bucket = open(s3.settings);
  const read = async (range) => String(await buffer(await bucket.get('a', range, NEVER)));
  await bucket.put('a', { size: 6, md5, body: bodyOf('one', 'two') }, NEVER);
  expect([await read(null), await read({ at: 2, length: 3 }), await read({ at: 9, length: 3 })]).toEqual([
    'onetwo',
    'etw',
    '',
  ]);
  expect(await bucket.get('b', null, NEVER)).toBe(null);
  await expect(bucket.put('c', { size: 6, md5, body: bodyOf('twoone') }, NEVER)).rejects.toThrow(
    /^HTTP [45]/,
  );
  await expect(open({ ...s3.settings, url: 's3://other' }).get('a', null, NEVER)).rejects.toThrow(
    'HTTP 404 NoSuchBucket',
  );
  await expect(
    bucket.put('b', { size: 6, md5, body: bodyOf('one', new Error('a bad frame')) }, NEVER),
  ).rejects.toThrow('a bad frame');
});

test.each([
  ['never answers', () => undefined, 'no answer within 0.3 s'],
  [
    'stops in the middle',
    (response) => response.writeHead(200, { 'content-length': 9 }).write('a'),
    'no answer within 0.3 s',
  ],
  [
    'hangs up in the middle',
    (response) => response.writeHead(200, { 'content-length': 9 }).write('a', () => response.destroy()),
    'aborted',
  ],
  [
    'answers with a web page',
    (response) => response.writeHead(404).end('<html>\nNot here</html>'),
    /^HTTP 404 [^\n]*$/,
  ],
])('a read from a server that %s fails, and says why', async (_, answer, message) => {
  const server = createServer((_, response) => answer(response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestEnd(() => (server.close(), server.closeAllConnections()));
  const settings = { url: 's3://bucket', endpoint: `http://127.0.0.1:${server.address().port}` };
  const bucket = open(settings, {
    read: typeof message === 'string' && message.includes('0.3') ? 300 : 30_000,
  });
  await expect(bucket.get('a', null, NEVER).then(buffer)).rejects.toThrow(message);
});
