import { pack, readNumber, type Reader, type Table, type Write } from '@pawl/runtime';
import { missingRow } from './missing-row';

/** A signed header's number, and the first index after it. */
export interface Place {
  readonly number: number;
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

  /** For one that is known to be signed. */
  async get(reader: Reader, chain: string, number: number): Promise<Header> {
    const [header] = await this.list(reader, chain, number, 1);
    if (!header) throw missingRow(chain, `${this.noun} ${number}`);
    return header;
  }

  /** The one that holds a transaction, or null before there is one. */
  async locate(reader: Reader, chain: string, index: number): Promise<Place | null> {
    for await (const { key, value } of reader.scan(this.byEnd.from(chain, index + 1), { limit: 1 }))
      return { number: readNumber(value), end: readNumber(key) };
    return null;
  }
}
