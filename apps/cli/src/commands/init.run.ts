import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { asUsage } from '../failure';
import { notice, printLine } from '../output';
import { STARTER_FILES } from './init.files';

export async function init(directory: string): Promise<void> {
  await asUsage(`cannot use ${directory} as a directory`, () => mkdir(directory, { recursive: true }));
  for (const [name, text] of Object.entries(STARTER_FILES)) {
    const path = join(directory, name);
    try {
      await writeFile(path, text, { flag: 'wx' });
      printLine(`wrote ${path}`);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      printLine(`kept ${path}, which already exists`);
    }
  }
  notice(`Next, ${directory === '.' ? '' : `in ${directory}, `}run: pawl serve`);
}
