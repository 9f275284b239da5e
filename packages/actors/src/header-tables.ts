import { pack, readNumber, type Reader, type Table, type Write } from '@pawl/runtime';
import { missingRow } from './missing-row';

/** A signed header's number, and the indexes that it holds. */
export interface Place {
  readonly number: number;
  readonly start: number;
  readonly end: number;
}

/** A chain's signed batches, or its signed blocks: by number as JSON, and their numbers by their ends. */
export class HeaderTables<Header extends Place> {
  constructor(
    private readonly noun: string,
    private readonly byNumber: Table,
    private readonly byEnd: Table,
  ) {}

  project(chain: string, header: Header): Write[] {
    return [
      this.byNumber.put(chain, [header.number], Buffer.from(JSON.stringify(header))),
      this.byEnd.put(chain, [header.end], pack(header.number)),
    ];
  }

  async list(reader: Reader, chain: string, from: number, limit: number): Promise<Header[]> {
    const found: Header[] = [];
    for await (const { value } of reader.scan(this.byNumber.from(chain, from), { limit, readAhead: 256 })) {
      const [header, due] = [JSON.parse(value.toString()) as Header, from + found.length];
      if (header.number !== due) throw missingRow(chain, `${this.noun} ${due}`);
      found.push(header);
    }
    return found;
  }

  /** For headers that are all known to be signed. */
  async getRange(reader: Reader, chain: string, from: number, count: number): Promise<Header[]> {
    const found = await this.list(reader, chain, from, count);
    if (found.length < count) throw missingRow(chain, `${this.noun} ${from + found.length}`);
    return found;
  }

  /** For one that is known to be signed. */
  async get(reader: Reader, chain: string, number: number): Promise<Header> {
    const [value] = await reader.getMany([this.byNumber.key(chain, number)]);
    if (!value) throw missingRow(chain, `${this.noun} ${number}`);
    return JSON.parse(value.toString()) as Header;
  }

  /** The number of the header with this hash, among those from `from` up to, and without, `to`. It reads them all. */
  async findHash(
    reader: Reader,
    chain: string,
    hash: string,
    from: number,
    to: number,
  ): Promise<number | null> {
    const range = { start: this.byNumber.key(chain, from), end: this.byNumber.key(chain, to) };
    const field = Buffer.from(`"hash":"${hash}"`);
    for await (const { key, value } of reader.scan(range, { reverse: true, readAhead: 256 }))
      if (value.includes(field)) return readNumber(key);
    return null;
  }

  /** For a transaction that one is known to hold. If a row is lost, the seek finds a neighbour, so that is checked. */
  async locate(reader: Reader, chain: string, index: number): Promise<Header> {
    for await (const { value } of reader.scan(this.byEnd.from(chain, index + 1), { limit: 1 })) {
      const header = await this.get(reader, chain, readNumber(value));
      if (header.start <= index && index < header.end) return header;
    }
    throw missingRow(chain, `the ${this.noun} of transaction ${index}`);
  }
}
