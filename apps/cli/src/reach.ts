import { connect, type ConnectOptions } from '@pawl/client';
import { parseVerifierKey, PawlError } from '@pawl/protocol';
import { asUsage } from './failure';
import type { NodeFlags } from './flags';
import { notice } from './output';

/** Long enough for a node that was started a moment ago, and short enough for a mistyped URL. */
const FIRST_CONTACT_MS = 1500;
const NOTICE_EVERY_MS = 10_000;

/** Checks that a node is there. From then on, calls made with these options sit out its restarts. */
export async function reach(flags: NodeFlags & { readonly key?: string }): Promise<ConnectOptions> {
  const { key } = flags;
  const options: ConnectOptions = {
    url: flags.url.split(',').map((url) => url.trim()),
    chain: flags.chain,
    token: process.env.PAWL_TOKEN?.trim() || undefined,
    verifierKey: key,
  };
  if (key !== undefined) await asUsage('--key', () => parseVerifierKey(key));
  const probe = await asUsage('cannot connect', () => connect({ ...options, retryForMs: FIRST_CONTACT_MS }));
  await probe.node.chains().catch((error: unknown) => {
    if (!(error instanceof PawlError) || error.code !== 'unauthorized') throw error;
  });

  let lastCode: string | undefined;
  let lastAt = 0;
  return {
    ...options,
    onRetry({ code, detail }, delayMs) {
      if (delayMs === 0 || (code === lastCode && performance.now() - lastAt < NOTICE_EVERY_MS)) return;
      [lastCode, lastAt] = [code, performance.now()];
      notice(`${detail}; trying again`);
    },
  };
}
