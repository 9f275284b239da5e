import { inspectDirectory } from '@pawl/server';
import { objectStoreOf } from '../object-store';
import { notice, printLine } from '../output';
import type { InspectFlags } from './inspect';

export async function inspect({ data, port, config }: InspectFlags): Promise<void> {
  const signalled = new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, resolve);
  });
  const inspector = await inspectDirectory(data, port, await objectStoreOf(config));
  printLine(`pawl inspector on ${inspector.link}`);
  notice('No node can start on the directory while it is open here. Ctrl-C closes it.');
  await signalled;
  await inspector.close();
}
