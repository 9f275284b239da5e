import { readFile } from 'node:fs/promises';
import { asUsage } from '../failure';
import { encodingOf } from './encoding';

/** Reads a text file in the encoding that it was saved in. */
export async function readDecoded(file: string): Promise<string> {
  return asUsage(`cannot read ${file}`, async () => {
    const bytes = await readFile(file);
    return new TextDecoder(encodingOf(bytes)).decode(bytes);
  });
}

/** Reads a checkpoint or a proof. Neither holds a BOM or a CR, so undoing what an editor did cannot change its meaning. */
export async function readSavedText(file: string): Promise<string> {
  return `${(await readDecoded(file)).replaceAll('\r\n', '\n').trim()}\n`;
}
