import { existsSync } from 'node:fs';
import { ignorePolicy, loadConfig, parseConfig, readVerifierKeys } from '@pawl/node';
import { notice, printJson, printTable } from '../output';
import type { KeyFlags } from './key';

const DEFAULT_CONFIG = 'pawl.yaml';

export async function key({ data, config, json }: KeyFlags): Promise<void> {
  const file = config ?? (existsSync(DEFAULT_CONFIG) ? DEFAULT_CONFIG : undefined);
  // A policy names the witnesses' keys, so it may be written only after this.
  const settings =
    file === undefined ? parseConfig({}) : await loadConfig(file, { readPolicy: ignorePolicy });
  if (file === undefined && existsSync(data))
    notice(
      `No ${DEFAULT_CONFIG} is here. If the node's config sets origin or keyFile, this is not its key: pass --config.`,
    );
  const keys = await readVerifierKeys(data, settings);
  if (json) return printJson(keys);
  printTable([
    ...Object.entries(keys.chains).map(([name, verifierKey]) => ['chain', name, verifierKey]),
    ...(keys.witness ? [['witness', keys.witness.name, keys.witness.verifierKey]] : []),
  ]);
}
