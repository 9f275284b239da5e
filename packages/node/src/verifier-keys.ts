import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { chainsAmong, originOf, WITNESS_STREAM } from '@pawl/actors';
import { Journal, openDirectory } from '@pawl/journal';
import { ConfigError, verifierKeyOf, witnessKeyOf, type Signer } from '@pawl/protocol';
import type { Config } from './config/types';
import { KEY_FILE, loadSigner, loadWitnessSigner, WITNESS_KEY_FILE } from './secrets';

export interface VerifierKeys {
  readonly chains: Readonly<Record<string, string>>;
  readonly witness: { readonly name: string; readonly verifierKey: string } | null;
}

/** The keys that a node on this directory would sign with, and those that it mirrors. It opens the directory only if it must make one. */
export async function readVerifierKeys(data: string, config: Config): Promise<VerifierKeys> {
  const { keyFile, witness, origin, cluster } = config;
  const names = Object.keys(config.chains).filter((name) => !config.chains[name]?.mirror);
  const lacksChainKey = names.length > 0 && keyFile === null && !existsSync(join(data, KEY_FILE));
  const lacksWitnessKey = witness?.keyFile === null && !existsSync(join(data, WITNESS_KEY_FILE));
  if (cluster && (lacksChainKey || lacksWitnessKey))
    throw new ConfigError('The members of a cluster share their keys, so the config must name each keyFile');
  if (lacksChainKey || lacksWitnessKey) await makeKeys(data, config);

  const signer = names.length > 0 ? await loadSigner(data, keyFile, false) : null;
  const keyOf = (chain: string, by: Signer): string =>
    verifierKeyOf(`${originOf(origin, by)}/${chain}`, by.publicKey);
  const chains = Object.entries(config.chains).map(
    ([chain, { mirror }]) => [chain, mirror?.verifierKey ?? keyOf(chain, signer as Signer)] as const,
  );
  return {
    chains: Object.fromEntries(chains),
    witness: witness && {
      name: witness.name,
      verifierKey: witnessKeyOf(
        witness.name,
        (await loadWitnessSigner(data, witness.keyFile, false)).publicKey,
      ),
    },
  };
}

/** As a first start does: under the directory's lock, and never in place of a key that has signed. */
async function makeKeys(data: string, { chains, keyFile, witness }: Config): Promise<void> {
  const directory = await openDirectory(data, 'write');
  let journal: Journal | undefined;
  try {
    journal = await Journal.open(directory);
    const { streams } = journal;
    if (Object.keys(chains).length > 0)
      await loadSigner(directory.path, keyFile, chainsAmong(streams).length === 0);
    if (witness) await loadWitnessSigner(directory.path, witness.keyFile, !streams.has(WITNESS_STREAM));
  } finally {
    await (journal ?? directory).close();
  }
}
