import { pack, readNumber, Space, under, type Entry, type View } from '@pawl/journal';
import { canonicalJson } from '@pawl/protocol';
import { decodeSnapshot, States, type Catalog } from '@pawl/runtime';
import { REBUILD, type Problem } from './problem';

const PAGE = 64;

/** Holds the stored snapshots against the states that replay passes through. */
export class StoredSnapshots {
  private page: Entry[] = [];
  private more = true;

  constructor(
    private readonly view: View,
    private readonly catalog: Catalog,
    private after: number,
  ) {}

  /** The first usable snapshot at or above an offset. */
  static async atOrAbove(view: View, catalog: Catalog, offset: number): Promise<States | null> {
    for await (const entry of view.scan({
      ...under(Space.snapshots),
      start: pack(Space.snapshots, offset),
    })) {
      const states = decodeSnapshot(catalog, entry);
      if (states) return states;
    }
    return null;
  }

  /** Call for each offset in turn. */
  async check(states: States): Promise<Problem | null> {
    const entry = await this.upcoming();
    if (!entry || readNumber(entry.key) !== states.offset) return null;
    this.page.shift();
    const stored = decodeSnapshot(this.catalog, entry);
    if (!stored) return faultAt(states.offset, 'cannot be read by this version');
    const differs = (address: string): boolean =>
      canonicalJson(stored.byAddress.get(address) ?? null) !==
      canonicalJson(states.byAddress.get(address) ?? null);
    const address = [...states.byAddress.keys(), ...stored.byAddress.keys()].find(differs);
    return address ? faultAt(states.offset, `has another state for ${address} than its events give`) : null;
  }

  /** Call after the last offset. */
  async leftOver(): Promise<Problem | null> {
    const entry = await this.upcoming();
    return entry ? faultAt(readNumber(entry.key), 'is past the last event') : null;
  }

  private async upcoming(): Promise<Entry | undefined> {
    if (!this.page[0] && this.more) {
      const range = { ...under(Space.snapshots), start: pack(Space.snapshots, this.after + 1) };
      for await (const entry of this.view.scan(range, { limit: PAGE })) {
        this.page.push(entry);
        this.after = readNumber(entry.key);
      }
      this.more = this.page.length === PAGE;
    }
    return this.page[0];
  }
}

function faultAt(offset: number, fault: string): Problem {
  return {
    kind: 'snapshot',
    offset,
    chain: null,
    problem: `The snapshot at offset ${offset} ${fault}`,
    remedy: REBUILD,
  };
}
