import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestEnd, scratchDirectory } from '../../../test/support/cleanup';
import { adminTokenFor } from './admin-token';

test('a file with several admin tokens gives its first', async () => {
  onTestEnd(jest.replaceProperty(process, 'env', {}).restore);
  const data = scratchDirectory();
  writeFileSync(join(data, 'admin.token'), '\ufeff# rotating\r\n\r\nfirst \r\nsecond\r\n');
  expect(await adminTokenFor('A reload', data)).toBe('first');
});
