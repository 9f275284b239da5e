import { readFile } from 'node:fs/promises';
import { asUsage } from '../failure';
import { encodingOf } from './encoding';

/** Reads a checkpoint or a proof. Neither holds a BOM or a CR, so undoing what an editor did cannot change its meaning. */
export async function readSavedText(file: string): Promise<string> {
  return asUsage(`cannot read ${file}`, async () => {
    const bytes = await readFile(file);
    return `${new TextDecoder(encodingOf(bytes)).decode(bytes).replaceAll('\r\n', '\n').trim()}\n`;
  });
}
