import { CATALOG, chainsAmong, sequencer, WITNESS_STREAM } from '@pawl/actors';
import { Journal, openDirectory, type ObjectStore, type Storage } from '@pawl/journal';
import { createLogger, Node, parseConfig, type Config } from '@pawl/node';
import { statesAt, systemClock, type Logger } from '@pawl/runtime';

/** A stopped or crashed node's directory, as a node that only serves reads. It needs no config or key, and changes no file. */
export async function openStoppedNode(
  data: string,
  logger: Logger = createLogger('silent'),
  objectStore?: ObjectStore | null,
): Promise<Node> {
  const storage = await openDirectory(data, 'read');
  const config = await configOf(storage).catch(async (error: unknown) => {
    await storage.close();
    throw error;
  });
  return Node.open({ config, storage: { ...storage, objectStore }, clock: systemClock, logger });
}

/** Every chain that the journal holds, retired. */
async function configOf(storage: Storage): Promise<Config> {
  const journal = await Journal.open({ ...storage, close: () => Promise.resolve() });
  const states = await journal.read((view) => statesAt(view, CATALOG, view.offset));
  await journal.close();
  const defaults = parseConfig({
    chains: { sequenced: { retired: true } },
    follow: { followed: { retired: true, chainId: 1 } },
    witness: journal.streams.has(WITNESS_STREAM) ? { name: 'stopped' } : null,
  });
  const each = <T>(sequenced: boolean, template: Readonly<Record<string, T>>): Record<string, T> =>
    Object.fromEntries(
      chainsAmong(journal.streams)
        .filter((name) => (states.of(sequencer, name).identity !== null) === sequenced)
        .flatMap((name) => Object.values(template).map((config) => [name, config])),
    );
  return { ...defaults, chains: each(true, defaults.chains), follow: each(false, defaults.follow) };
}
