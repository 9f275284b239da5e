// A tree's rows in the store. They are a cache that is local to one node, and no event holds them.
import { DamageError, pack, Space, under, type KeyRange, type Reader, type Write } from '@pawl/journal';
import { fromHex } from '@pawl/protocol';
import { EMPTY_PAGE, type PagePath } from './page';
import type { TreeEdit } from './rewrite';

/** Says how far the tree has come. It is committed in step with the pages. */
export interface Manifest {
  /** The last block whose writes are all in the tree, or -1. */
  readonly block: number;
  /** The first transaction after that block. */
  readonly end: number;
  /** The last block from which the tree may hold any write. No earlier block's root can be computed any more. */
  readonly reach: number;
  /** While the tree is being built from the state table: the last key that it has taken. */
  readonly scan: { readonly after: string | null } | null;
  /** Set while the tree is exactly the state after `block`. */
  readonly root: string | null;
}

const ROW_KINDS = { manifest: 'm', page: 'p', longValue: 'v' };
type RowKind = keyof typeof ROW_KINDS;

function keyOf(chain: string, kind: RowKind, rest: Uint8Array = Uint8Array.of()): Buffer {
  return pack(Space.stateTree, chain, Buffer.from(ROW_KINDS[kind]), rest);
}

const pageKey = (chain: string, path: PagePath): Buffer => keyOf(chain, 'page', Buffer.from(path, 'latin1'));
const valueKey = (chain: string, keyHash: string): Buffer => keyOf(chain, 'longValue', fromHex(keyHash));

export function rowsOfTree(chain: string): KeyRange {
  return under(pack(Space.stateTree, chain));
}

export function damagedTree(chain: string, problem: string): DamageError {
  return new DamageError(`The state tree of "${chain}" ${problem}`, 'Run `pawl replay --rebuild`');
}

/** Null if the chain has no tree. */
export async function readManifest(reader: Reader, chain: string): Promise<Manifest | null> {
  const [value] = await reader.getMany([keyOf(chain, 'manifest')]);
  return value ? (JSON.parse(value.toString()) as Manifest) : null;
}

/** Reads rows that must exist. */
export interface TreeRows {
  pages(paths: readonly PagePath[]): Promise<Uint8Array[]>;
  longValues(keyHashes: readonly string[]): Promise<Uint8Array[]>;
}

export function storedRows(reader: Reader, chain: string): TreeRows {
  async function read(keys: readonly Buffer[], what: string): Promise<Buffer[]> {
    return (await reader.getMany(keys)).map((row) => {
      if (!row) throw damagedTree(chain, `lacks ${what}`);
      return row;
    });
  }
  return {
    pages: (paths) =>
      read(
        paths.map((path) => pageKey(chain, path)),
        'a page',
      ),
    longValues: (keyHashes) =>
      read(
        keyHashes.map((keyHash) => valueKey(chain, keyHash)),
        'a value',
      ),
  };
}

export function putManifest(chain: string, manifest: Manifest): Write {
  return { kind: 'put', key: keyOf(chain, 'manifest'), value: Buffer.from(JSON.stringify(manifest)) };
}

export function putEmptyTree(chain: string): Write {
  return { kind: 'put', key: pageKey(chain, ''), value: EMPTY_PAGE };
}

export function removeTree(chain: string): Write {
  return { kind: 'deleteRange', ...rowsOfTree(chain) };
}

export function writesOfEdit(chain: string, { pages, longValues }: TreeEdit): Write[] {
  const write = (key: Buffer, value: Uint8Array | null): Write =>
    value ? { kind: 'put', key, value } : { kind: 'delete', key };
  return [
    ...Array.from(pages, ([path, page]) => write(pageKey(chain, path), page)),
    ...Array.from(longValues, ([keyHash, value]) => write(valueKey(chain, keyHash), value)),
  ];
}
