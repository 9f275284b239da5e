import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { asUsage } from '../failure';
import { notice, printLine } from '../output';
import type { InitFlags } from './init';
import { STARTER_FILES } from './init.files';

export async function init(directory: string, { template }: InitFlags): Promise<void> {
  const files = template ? await (await import('./init.project')).projectFiles(template) : STARTER_FILES;
  await asUsage(`cannot use ${directory} as a directory`, () => mkdir(directory, { recursive: true }));
  const kept: string[] = [];
  for (const [name, text] of Object.entries(files)) {
    const path = join(directory, name);
    await asUsage(`cannot use ${dirname(path)} as a directory`, () =>
      mkdir(dirname(path), { recursive: true }),
    );
    try {
      await writeFile(path, text, { flag: 'wx' });
      printLine(`wrote ${path}`);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      kept.push(name);
      printLine(`kept ${path}, which already exists`);
    }
  }
  notice(`Next, ${directory === '.' ? '' : `in ${directory}, `}run: pawl serve`);
  if (!template) return;
  const isForeignProject = kept.includes('package.json') && kept.length < Object.keys(files).length;
  if (isForeignProject) notice('Its tests need tsx. They are the *.spec.ts files: npx tsx --test FILE');
  else notice('To run its tests: npm install && npm test');
}
