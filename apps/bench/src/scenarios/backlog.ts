import { randomBytes } from 'node:crypto';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { openDirectory } from '@pawl/journal';
import { createLogger, Node, parseConfig } from '@pawl/node';
import { HASH_BYTES, signerFromSeed, type Signer } from '@pawl/protocol';
import { systemClock } from '@pawl/runtime';
import { BULK, drive, type Target } from '../load';
import { makeDirectory, removeDirectory } from '../processes';
import { mebibytes, printTable } from '../report';
import type { Scenario } from '../scenario';

function liveMemory(): string[] {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as () => void;
  collect();
  collect(); // Buffers are freed by the collection after the one that finds them dead.
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return [heapUsed, arrayBuffers].map(mebibytes);
}

export const backlog: Scenario = {
  name: 'backlog',
  description: 'memory while the batch-maker keeps crashing, and its catching up afterwards',
  async run({ scale }) {
    const directory = makeDirectory();
    const key = signerFromSeed(randomBytes(32));
    let broken = false;
    // Only the batch-maker signs anything but a hash: its checkpoints.
    const sign: Signer['sign'] = (message) => {
      if (broken && message.length !== HASH_BYTES) throw new Error('the signer is broken');
      return key.sign(message);
    };
    const storage = await openDirectory(directory, 'write');
    const node = await Node.open({
      config: parseConfig({}),
      storage,
      clock: systemClock,
      logger: createLogger('silent'),
    });
    await node.startActors({ signer: { ...key, sign } });
    const chain = node.chain('main');
    const target: Pick<Target, 'callers' | 'catchUp'> = {
      callers: async ({ callers }) =>
        Array.from({ length: callers }, () => (bodies) => chain.submitMany(bodies)),
      catchUp: async () => undefined,
    };
    const rows: string[][] = [];
    const addRow = (): void => {
      const { sequenced, batched } = chain.progress();
      const health = node.status().actors.find(({ actor }) => actor === 'batch-maker')?.health ?? '';
      rows.push([String(sequenced), String(batched), health, ...liveMemory()]);
    };

    broken = true;
    for (let step = 0; step < 4; step++) {
      await drive(target, BULK, { txs: Math.ceil(500_000 * scale) });
      addRow();
    }
    broken = false;
    await chain.until(() => chain.progress().batched === chain.progress().sequenced);
    addRow();
    await node.close();
    removeDirectory(directory);
    printTable(['Sequenced', 'Batched', 'Batch-maker', 'Heap', 'Buffers'], rows);
  },
};
