import { existsSync } from 'node:fs';
import { ignorePolicy, loadConfig, openS3 } from '@pawl/node';
import type { ObjectStore } from '@pawl/recovery';
import { notice } from './output';

export const DEFAULT_CONFIG = 'pawl.yaml';

/** For a command that reads a stopped directory. Most directories need no config, so a broken default one only warns. */
export async function objectStoreOf(given: string | undefined): Promise<ObjectStore | null> {
  if (given === undefined && !existsSync(DEFAULT_CONFIG)) return null;
  try {
    const { objectStore } = await loadConfig(given ?? DEFAULT_CONFIG, { readPolicy: ignorePolicy });
    return objectStore && openS3(objectStore);
  } catch (error) {
    if (given !== undefined) throw error;
    notice(`warning: no object store is used, since the config cannot be read: ${(error as Error).message}`);
    return null;
  }
}
