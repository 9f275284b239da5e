import { createHash } from 'node:crypto';
import { portableSha256 } from './portable';

it('agrees with the native hash, whatever it hashed before, and on both sides of its buffer for text', () => {
  for (const length of [5000, 0, 55, 56, 64, 4092, 4093, 4095, 4096, 1])
    for (const data of ['a'.repeat(length), `${'a'.repeat(length)}😀`, new Uint8Array(length).fill(7)])
      expect(Buffer.from(portableSha256(data)).toString('hex')).toBe(
        createHash('sha256').update(data).digest('hex'),
      );
});
