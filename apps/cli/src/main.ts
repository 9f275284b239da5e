#!/usr/bin/env node
import { Command } from 'commander';
import manifest from '../../../package.json';
import { addBackup } from './commands/backup';
import { addCluster } from './commands/cluster';
import { addConfig } from './commands/config';
import { addDeploy } from './commands/deploy';
import { addExport } from './commands/export';
import { addInit } from './commands/init';
import { addInspect } from './commands/inspect';
import { addKey } from './commands/key';
import { addMirror } from './commands/mirror';
import { addProve } from './commands/prove';
import { addQuery } from './commands/query';
import { addReceipts } from './commands/receipts';
import { addReload } from './commands/reload';
import { addReplay } from './commands/replay';
import { addRestore } from './commands/restore';
import { addServe } from './commands/serve';
import { addState } from './commands/state';
import { addStatus } from './commands/status';
import { addSubmit } from './commands/submit';
import { addTail } from './commands/tail';
import { addVerify } from './commands/verify';
import { reportFailure } from './failure';

// A command's file only declares its flags, and imports the rest when it runs, so that `pawl` starts fast.
const COMMANDS = [
  addServe,
  addMirror,
  addInit,
  addKey,
  addConfig,
  addReload,
  addSubmit,
  addTail,
  addReceipts,
  addState,
  addQuery,
  addStatus,
  addProve,
  addExport,
  addVerify,
  addReplay,
  addInspect,
  addBackup,
  addRestore,
  addCluster,
  addDeploy,
];

const program = new Command('pawl')
  .description(manifest.description)
  .version(manifest.version)
  .showHelpAfterError('(add --help for usage)')
  .exitOverride();
for (const addCommand of COMMANDS) addCommand(program);

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // The reader has had enough, as in `pawl tail | head`.
  if (error.code === 'EPIPE') process.exit();
  process.exit(reportFailure(error));
});

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error);
}
