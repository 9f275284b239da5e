import fc from 'fast-check';
import { fromBase64, fromHex, toBase64, toHex } from './encoding';

it('writes any bytes as Node does, and reads them back', () => {
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => {
      const texts = [toHex(bytes), toBase64(bytes)];
      expect(texts).toEqual(['hex', 'base64'].map((encoding) => Buffer.from(bytes).toString(encoding)));
      expect([[...fromHex(texts[0])], [...fromBase64(texts[1])]]).toEqual([[...bytes], [...bytes]]);
    }),
    { seed: 1 },
  );
});

it.each(['AA', 'AB==', 'AA==\n', 'AA==AA==', '-_8=', 'A A=', '!!!!'])('refuses %j as base64', (text) => {
  expect(() => fromBase64(text)).toThrow('not standard base64');
});

it.each(['a', 'AB', '0x00', 'zz'])('refuses %j as hex', (text) => {
  expect(() => fromHex(text)).toThrow('lowercase hex');
});
