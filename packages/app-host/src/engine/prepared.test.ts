import { deserialize, serialize } from 'node:v8';
import { packPrepared, unpackPrepared } from './prepared';

const shared = { a: 1 };

test('plain data crosses as JSON', () => {
  const value = { text: 'é\ud800', list: [1.5, null, true], nested: {} };
  expect(packPrepared(value)).toBe(JSON.stringify(value));
  expect(unpackPrepared(packPrepared(value))).toEqual(value);
});

test('a text counts against the limit by its own size, and not by that of its escapes', () => {
  const text = '\0'.repeat(1.5e6);
  expect(unpackPrepared(packPrepared(text)) === text).toBe(true);
});

test.each([
  ['undefined', undefined],
  ['an undefined member', { a: undefined }],
  ['a negative zero', [-0]],
  ['NaN', { a: NaN }],
  ['a hole', Object.assign(new Array(2), { 0: 1, extra: 2 })],
  ['a date', { a: new Date(0) }],
  ['one object twice', [shared, shared]],
  ['a bigint', 1n],
])('%s, which JSON would change, crosses as a structured clone', (_, value) => {
  const packed = packPrepared(value);
  expect(typeof packed).toBe('object');
  expect(unpackPrepared(packed)).toEqual(deserialize(serialize(value)));
});
