// Execution checks a delivery against the inbox's cursors, and the operator says which filters those have. So a mirror
// holds the filters against its own config, or a deposit could come from any contract.
import { INBOX_PREFIX, isSubscribed, type Cursor } from '../../inbox/cursors';
import { filtersFor } from '../../inbox/settings';
import { quote } from '../../mirror/misbehaviour';
import type { MirrorHost } from '../../mirror/ports';
import type { StateWrite } from '../results';

/** Why the mirror does not take these writes, or null. A new inbox may be an honest change, so it is no evidence. */
export function unknownInbox(
  { config, log, mirror }: MirrorHost,
  writes: readonly StateWrite[],
): string | null {
  for (const [key, json] of writes) {
    if (!key.startsWith(INBOX_PREFIX)) continue;
    const [chain, cursors] = [key.slice(INBOX_PREFIX.length), JSON.parse(json) as Cursor[]];
    const own = mirror.versions.map(({ inbox }) => filtersFor(config, log.durable, chain, inbox));
    if (own.some((filters) => typeof filters !== 'string' && isSubscribed(cursors, filters))) continue;
    const entries = cursors
      .filter(({ active }) => active)
      .map(({ address, topic, fromBlock }) => ({ chain, address, topic, fromBlock }));
    return (
      own.find((filters) => typeof filters === 'string') ??
      `the operator's inbox takes ${quote(JSON.stringify(entries))} from ${quote(JSON.stringify(chain))}, unlike this ` +
        "mirror's. If that is right, give it as inbox, or under mirror.earlierApps"
    );
  }
  return null;
}
