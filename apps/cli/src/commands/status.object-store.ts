import type { ObjectStoreStatus } from '@pawl/protocol';
import { printLine } from '../output';

export function printObjectStore({ url, localBytes, pending, trouble }: ObjectStoreStatus): void {
  const files = pending.reduce((sum, each) => sum + each.files, 0);
  const figures = `${files} ${files === 1 ? 'file' : 'files'} to upload; ${localBytes} bytes of archive on this disk`;
  printLine(`object store ${url}; ${figures}${trouble === null ? '' : `; FAILING: ${trouble}`}`);
}
