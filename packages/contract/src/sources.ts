import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The text of each Solidity file in a folder, under the name by which others import it: the prefix and the file's name. */
export function readSources(folder: string, prefix = ''): Record<string, string> {
  const names = readdirSync(folder).filter((name) => name.endsWith('.sol'));
  return Object.fromEntries(names.map((name) => [prefix + name, readFileSync(join(folder, name), 'utf8')]));
}
