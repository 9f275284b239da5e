export interface JournalRecord {
  /** Its place among all records: from 1, without gaps. */
  readonly offset: number;
  readonly stream: string;
  readonly payload: Buffer;
  /** The length of a payload that is made only when it is first asked for. */
  readonly lazyBytes?: number;
}

export function payloadBytes(record: JournalRecord): number {
  return record.lazyBytes ?? record.payload.length;
}
