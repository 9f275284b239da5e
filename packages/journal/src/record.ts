export interface JournalRecord {
  /** Its place among all records: from 1, without gaps. */
  readonly offset: number;
  readonly stream: string;
  readonly payload: Buffer;
}
