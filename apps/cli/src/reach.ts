import { connect, type ConnectOptions, type TrustOptions } from '@pawl/client';
import { PawlError } from '@pawl/protocol';
import { asUsage } from './failure';
import type { NodeFlags } from './flags';
import { notice } from './output';

/** Long enough for a node that was started a moment ago, and short enough for a mistyped URL. */
const FIRST_CONTACT_MS = 1500;
const NOTICE_EVERY_MS = 10_000;

/** Checks that a node is there. From then on, calls made with these options sit out its restarts. */
export async function reach(flags: NodeFlags, trust: TrustOptions = {}): Promise<ConnectOptions> {
  const options: ConnectOptions = {
    url: flags.url.split(',').map((url) => url.trim()),
    chain: flags.chain,
    token: process.env.PAWL_TOKEN?.trim() || undefined,
    ...trust,
  };
  const probe = await asUsage('cannot connect', () => connect({ ...options, retryForMs: FIRST_CONTACT_MS }));
  await probe.node.chains().catch((error: unknown) => {
    if (!(error instanceof PawlError) || error.code !== 'unauthorized') throw error;
  });

  const recent = new Set<string>();
  let recentSince = 0;
  return {
    ...options,
    onRetry({ detail }, delayMs) {
      if (performance.now() - recentSince > NOTICE_EVERY_MS) recent.clear();
      if (delayMs === 0 || recent.has(detail)) return;
      if (recent.size === 0) recentSince = performance.now();
      recent.add(detail);
      notice(`${detail}; trying again`);
    },
  };
}
