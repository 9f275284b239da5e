import type { Journal, Reader, Write } from '@pawl/journal';
import type { TreeLimits } from './limits';
import type { TreeEdit } from './rewrite';
import { inSteps } from './steps';
import { putEmptyTree, putManifest, readManifest, removeTree, storedRows, writesOfEdit } from './stored';
import type { Manifest, TreeRows } from './stored';

/** What a row takes besides its bytes. It is generous, so that the rows are never too many to sort quickly. */
const ROW_OVERHEAD_BYTES = 512;
const KINDS = ['pages', 'longValues'] as const;

/** A tree at one instant. */
export interface TreeVersion extends TreeRows {
  manifest(): Promise<Manifest | null>;
}

const noRows = (): TreeEdit => ({ pages: new Map(), longValues: new Map() });
const bytesOf = (row: Uint8Array | null | undefined): number =>
  row === undefined ? 0 : ROW_OVERHEAD_BYTES + (row?.length ?? 0);

/**
 * One chain's tree: its rows in the store, and over them the rows that have changed since it was last saved. Under load
 * each round rewrites most pages, and to store them all each time would cost more than the hashing.
 *
 * A crash loses the unsaved rows, which the same diffs then give again. Nothing changes once a call's signal has aborted.
 */
export class CachedTree {
  /** Of the whole tree. Null until it has been loaded, and while there is none. */
  manifest: Manifest | null = null;
  /** Of the rows in the store. */
  saved: Manifest | null = null;
  private unsaved = noRows();
  private unsavedBytes = 0;
  /** Somebody reads `unsaved`, so it must be copied before it is changed. */
  private isLent = false;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly journal: Journal,
    private readonly chain: string,
    private readonly limits: TreeLimits,
  ) {}

  /** Begins an empty tree with this manifest if there is none. */
  load(ifNone: () => Manifest, signal: AbortSignal): Promise<Manifest> {
    const { journal, chain } = this;
    return this.inTurn(async () => {
      if (this.manifest) return this.manifest;
      const stored = await journal.read((view) => readManifest(view, chain));
      const manifest = stored ?? ifNone();
      if (!stored) await this.commit([putEmptyTree(chain), putManifest(chain, manifest)], signal);
      return (this.manifest = this.saved = manifest);
    });
  }

  /** The tree as it is now, for as long as `view` lasts. The view must be the durable one of this instant. */
  versionIn(view: Reader): TreeVersion {
    const { manifest, chain } = this;
    return {
      ...overlaid(this.lend(), storedRows(view, chain)),
      manifest: async () => manifest ?? readManifest(view, chain),
    };
  }

  readPages: TreeRows['pages'] = (paths) =>
    this.journal.read((view) => overlaid(this.unsaved, storedRows(view, this.chain)).pages(paths));

  /** The manifest is that of the tree after the edit. */
  async change(manifest: Manifest, signal: AbortSignal, edit = noRows()): Promise<void> {
    signal.throwIfAborted();
    this.manifest = manifest;
    for (const kind of KINDS) for (const [name, row] of edit[kind]) this.setRow(kind, name, row);
    if (this.unsavedBytes >= this.limits.unsavedBytes) await this.save(signal);
  }

  /** Stores the tree as it is when the save before has ended. The tree may be changed meanwhile. */
  save(signal: AbortSignal): Promise<void> {
    const { journal, chain } = this;
    return this.inTurn(async () => {
      const { manifest, saved } = this;
      if (!manifest || !saved) return;
      const edit = this.lend();
      const inFlux = putManifest(chain, { ...saved, reach: manifest.reach, root: null });
      const readStored = async (path: string): Promise<Uint8Array> =>
        (await journal.read((view) => storedRows(view, chain).pages([path])))[0] as Uint8Array;
      for await (const step of inSteps(edit, readStored, this.limits.commitBytes))
        await this.commit([...writesOfEdit(chain, step), inFlux], signal);
      await this.commit([putManifest(chain, manifest)], signal);
      this.saved = manifest;
      for (const kind of KINDS)
        for (const [name, row] of edit[kind])
          if (this.unsaved[kind].get(name) === row) this.setRow(kind, name);
    });
  }

  remove(signal?: AbortSignal): Promise<void> {
    const { journal, chain } = this;
    return this.inTurn(async () => {
      if (!(await journal.read((view) => readManifest(view, chain)))) return;
      // First, so that no proof looks for the saved half of this tree in a store that has lost it.
      [this.manifest, this.saved, this.unsaved, this.unsavedBytes] = [null, null, noRows(), 0];
      await this.commit([removeTree(chain)], signal);
    });
  }

  private lend(): TreeEdit {
    this.isLent = true;
    return this.unsaved;
  }

  /** Without a row, it forgets the unsaved one. */
  private setRow(kind: keyof TreeEdit, name: string, row?: Uint8Array | null): void {
    if (this.isLent)
      this.unsaved = { pages: new Map(this.unsaved.pages), longValues: new Map(this.unsaved.longValues) };
    this.isLent = false;
    const rows = this.unsaved[kind];
    this.unsavedBytes += bytesOf(row) - bytesOf(rows.get(name));
    if (row === undefined) rows.delete(name);
    else rows.set(name, row);
  }

  private inTurn<T>(write: () => Promise<T>): Promise<T> {
    const running = this.writing.then(write);
    this.writing = running.catch(() => undefined);
    return running;
  }

  private async commit(writes: readonly Write[], signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    this.journal.append({ records: [], writes });
    await this.journal.settled();
  }
}

/** It looks in `unsaved` before it waits for anything. */
function overlaid(unsaved: TreeEdit, stored: TreeRows): TreeRows {
  const reader =
    (kind: keyof TreeEdit) =>
    async (names: readonly string[]): Promise<Uint8Array[]> => {
      const rows = names.map((name) => unsaved[kind].get(name));
      const lacking = names.filter((_, i) => !rows[i]);
      const found = lacking.length > 0 ? await stored[kind](lacking) : [];
      return rows.map((row) => (row ?? found.shift()) as Uint8Array);
    };
  return { pages: reader('pages'), longValues: reader('longValues') };
}
