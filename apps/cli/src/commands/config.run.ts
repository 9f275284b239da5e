import { dirname } from 'node:path';
import { checkApps, checkKeyFiles, checkVariables, createLogger, ignorePolicy } from '@pawl/node';
import { emptiedError, loadConfig, reloadableChanges, withApp } from '@pawl/node';
import { printable } from '@pawl/protocol';
import { readTokens } from '@pawl/server';
import { notice, printLine } from '../output';
import type { ConfigCheckFlags } from './config';

/** The checks are those of a reload, in the same order. */
export async function checkConfig(file: string, { app, against }: ConfigCheckFlags): Promise<void> {
  let isEmpty = false;
  const config = withApp(await loadConfig(file, { onEmpty: () => (isEmpty = true) }), app);
  await readTokens(config);
  if (against !== undefined) {
    // The old file is most likely a copy, and what it names may be gone.
    let wasEmpty = false;
    const running = await loadConfig(against, {
      directory: dirname(file),
      readPolicy: ignorePolicy,
      onEmpty: () => (wasEmpty = true),
    });
    if (isEmpty && !wasEmpty) throw emptiedError(file);
    const readAlike = await loadConfig(file, { readPolicy: ignorePolicy });
    reloadableChanges(withApp(running, app), withApp(readAlike, app), file);
  }
  await checkVariables(config);
  await checkKeyFiles(config);
  await checkApps(config, createLogger('warn'));
  if (isEmpty) notice(`warning: ${file} is empty of settings, so no token guards a chain`);
  printLine(printable(`${file} is valid${against === undefined ? '' : ', and a reload can apply it'}.`));
}
