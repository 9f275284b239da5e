import { isBareUrl, nameInKey } from '@pawl/node';
import { PawlError } from '@pawl/protocol';
import { UsageError } from '../failure';
import type { MirrorFlags } from './mirror';
import { runNode } from './serve.run';

export function mirror({ url, key, chain, ...flags }: MirrorFlags): Promise<void> {
  if (!url.every(isBareUrl))
    throw new UsageError(
      '--url must be a URL such as https://sequencer.example, with no credentials or query',
    );
  const tokenEnv = process.env.PAWL_TOKEN ? 'PAWL_TOKEN' : undefined;
  const settings = { mirror: { url, verifierKey: key, chain, tokenEnv } };
  return runNode(flags, { config: { chains: { [nameIn(key)]: settings } } });
}

function nameIn(key: string): string {
  try {
    return nameInKey(key);
  } catch (error) {
    throw error instanceof PawlError ? new UsageError(`--key: ${error.detail}`) : error;
  }
}
