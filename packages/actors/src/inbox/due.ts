import type { States, View } from '@pawl/runtime';
import { scanState } from '../block-producer/app-state';
import type { Core } from '../core';
import { lastConsumable } from '../queries/source-logs';
import type { SystemClaim } from '../system/claims';
import type { ClaimRules, Findings } from '../system/ports';
import { spanUnder } from '../system/reserved';
import { firstUnread, INBOX_PREFIX, isBefore, isDue, isSubscribed, placeAfter } from './cursors';
import type { Cursor, LogPlace } from './cursors';
import { filtersFor, type InboxEntry } from './settings';
import { consumableLogs } from './source';

/**
 * How far the inbox reads past its cursors before a transaction moves them. Execution reads the same logs to check a
 * claim, and a restart reads them again, so this bounds both.
 */
const MAX_STRETCH = { logs: 4000, characters: 4 * 1024 * 1024 };

/** Logs after the cursors that were read, and are not due. */
interface Stretch {
  /** The cursors as JSON. The stretch holds only for them. */
  readonly after: string;
  next: LogPlace;
  logs: number;
  characters: number;
}

/** Finds the logs that are due, in each source chain's order. */
export class DueLogs implements ClaimRules {
  readonly request = 'deliver';
  readonly hook = 'onLog';
  private readonly stretches = new Map<string, Stretch>();
  /** By source chain, the last block that has been read whole. */
  private readonly readTo = new Map<string, number>();
  private readonly sources: readonly string[];

  constructor(
    private readonly core: Pick<Core, 'config' | 'log'>,
    private readonly chain: string,
    private readonly entries: readonly InboxEntry[],
  ) {
    this.sources = [...new Set(entries.map((entry) => entry.chain))];
  }

  /** How many blocks of the source chains are yet to be read. */
  get blocksBehind(): number {
    const { config, log } = this.core;
    const behind = (source: string): number =>
      lastConsumable(config, log.durable, source) - (this.readTo.get(source) ?? -1);
    return this.sources.reduce((sum, source) => sum + Math.max(0, behind(source)), 0);
  }

  mayHaveWork(): boolean {
    return this.blocksBehind > 0;
  }

  async look(view: View, states: States, limit: number): Promise<Findings> {
    const share = Math.ceil(limit / this.sources.length);
    const scan = { ...spanUnder(INBOX_PREFIX), limit: 10_000, reverse: false };
    const { entries } = await scanState(view, this.chain, scan);
    const stored = new Map(entries.map(([key, json]) => [key.slice(INBOX_PREFIX.length), json]));
    const claims: SystemClaim[] = [];
    let trouble: string | undefined;
    for (const chain of new Set([...this.sources, ...stored.keys()])) {
      const json = stored.get(chain) ?? '[]';
      const filters = filtersFor(this.core.config, states, chain, this.entries);
      if (typeof filters === 'string') trouble ??= filters;
      else if (isSubscribed(JSON.parse(json) as Cursor[], filters))
        claims.push(...(await this.read(view, states, chain, json, share)));
      else claims.push({ kind: 'subscribe', chain, filters });
    }
    return { claims, trouble };
  }

  private async read(
    view: View,
    states: States,
    chain: string,
    cursorsJson: string,
    limit: number,
  ): Promise<SystemClaim[]> {
    const cursors = JSON.parse(cursorsJson) as Cursor[];
    const first = firstUnread(cursors);
    if (!first) return [];
    const known = this.stretches.get(chain);
    const stretch =
      known?.after === cursorsJson ? known : { after: cursorsJson, next: first, logs: 0, characters: 0 };
    // If the claims that follow take no effect, the next look must find them again.
    this.stretches.delete(chain);

    const claims: SystemClaim[] = [];
    for await (const log of consumableLogs(this.core, view, states, chain, stretch.next)) {
      const ref = { chain, block: log.block, logIndex: log.logIndex };
      const isWanted = isDue(cursors, log);
      if (isWanted) claims.push({ kind: 'log', ...ref });
      stretch.next = placeAfter(log);
      stretch.characters += JSON.stringify(log.data).length;
      const isLong = ++stretch.logs >= MAX_STRETCH.logs || stretch.characters >= MAX_STRETCH.characters;
      if (isLong && !isWanted) claims.push({ kind: 'pass', ...ref });
      if (!isLong && claims.length < limit) continue;
      this.readTo.set(chain, log.block - 1);
      return claims;
    }
    if (claims.length > 0) return claims;
    const last = lastConsumable(this.core.config, states, chain);
    const end = { block: last + 1, logIndex: 0 };
    this.stretches.set(chain, { ...stretch, next: isBefore(stretch.next, end) ? end : stretch.next });
    this.readTo.set(chain, last);
    return [];
  }
}
