// The app's state as folders, so that a million keys under one prefix do not hide the others.
import { readStatePage, RESERVED_PREFIX, type StateWrite } from '@pawl/actors';
import type { Json, KeyPage, KeyRow, QueryTo } from '@pawl/protocol';
import type { ChainAt } from '../reading';

export const PAGE_ROWS = 50;
/** A folder with no more keys than this is not worth a click, so its keys are listed in its place. */
const FEW_KEYS = 3;
const MAX_INLINE_BYTES = 4096;
/** An open tab asks for its page every second, so a page of large values ends early. */
const MAX_READ_CHARACTERS = 4 * 1024 * 1024;

/** A value for a list. A large one is left to the key's own page. */
export function inlineValue(json: string): Json | undefined {
  return json.length > MAX_INLINE_BYTES ? undefined : (JSON.parse(json) as Json);
}

export async function readKeyPage(
  at: ChainAt,
  { prefix = '', from, flat }: QueryTo<'keys'>,
): Promise<KeyPage> {
  const folderOf = (key: string): string | null => {
    const end = flat ? 0 : key.indexOf('/', prefix.length) + 1;
    return end > 0 ? key.slice(0, end) : null;
  };
  const keys = new KeyReader(at, prefix, from);
  const rows: KeyRow[] = [];
  let characters = 0;
  for (;;) {
    const ahead = await keys.peek(FEW_KEYS + 1);
    if (!ahead[0]) return { rows, next: null };
    const [key, json] = ahead[0];
    if (rows.length === PAGE_ROWS || characters >= MAX_READ_CHARACTERS) return { rows, next: key };
    characters += json.length;
    const folder = folderOf(key);
    const isReserved = folder === RESERVED_PREFIX;
    if (folder !== null && (isReserved || ahead[FEW_KEYS]?.[0].startsWith(folder))) {
      rows.push({ folder, isReserved });
      keys.skipFolder(folder);
    } else {
      rows.push({ key, bytes: Buffer.byteLength(json), value: inlineValue(json) });
      keys.skipOne();
    }
  }
}

/** The keys under a prefix in order, which seeks past a folder and does not read it. */
class KeyReader {
  private ahead: StateWrite[] = [];
  private isDone = false;

  constructor(
    private readonly at: ChainAt,
    private readonly prefix: string,
    /** The first key that has not been read. */
    private from = '',
  ) {}

  /** The next keys: this many, or all that are left. */
  async peek(count: number): Promise<readonly StateWrite[]> {
    const { at, prefix } = this;
    while (this.ahead.length < count && !this.isDone) {
      const range = { prefix, after: null, from: this.from, limit: 4 * count, reverse: false };
      const { entries, more } = await readStatePage(at.view, at.chain, range);
      this.ahead.push(...entries);
      this.isDone = !more;
      // The key that directly follows another is that key and a zero byte.
      this.from = `${entries.at(-1)?.[0]}\0`;
    }
    return this.ahead;
  }

  skipOne(): void {
    this.ahead.shift();
  }

  skipFolder(folder: string): void {
    this.ahead = this.ahead.filter(([key]) => !key.startsWith(folder));
    // A folder ends with a slash, and the character after that is a zero.
    if (this.ahead.length === 0) this.from = `${folder.slice(0, -1)}0`;
  }
}
