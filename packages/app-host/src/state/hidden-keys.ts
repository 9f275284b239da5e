import { RESERVED_KEYS, type AppStorage, type SpanScan, type StoredPage } from '@pawl/actors';
import { higherKey, isEmpty, lowerKey } from './key-order';

/** Scans as if Pawl's own keys were not there. So the app never sees them, and a million timers take none of its cache. */
export async function scanAroundReserved(storage: AppStorage, scan: SpanScan): Promise<StoredPage> {
  const below = { start: scan.start, end: lowerKey(scan.end, RESERVED_KEYS.start) };
  const above = { start: higherKey(scan.start, RESERVED_KEYS.end), end: scan.end };
  const [first, second] = (scan.reverse ? [above, below] : [below, above]).filter((span) => !isEmpty(span));
  if (!first) return { entries: [], more: false };
  const page = await storage.scan({ ...scan, ...first });
  if (!second || page.more) return page;
  return page.entries.length > 0 ? { ...page, more: true } : storage.scan({ ...scan, ...second });
}
