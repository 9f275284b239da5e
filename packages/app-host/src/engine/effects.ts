import type { StateWrite } from '@pawl/actors';

/** What a receipt keeps of a transaction's work. */
export interface KeptEffects {
  readonly writes: Iterable<StateWrite>;
  readonly logsJson: readonly string[];
  readonly consumedJson: readonly string[];
}

export const NO_EFFECTS: KeptEffects = { writes: [], logsJson: [], consumedJson: [] };

/** What a transaction's savepoints have kept. Each adds only what is new, since an app may make thousands. */
export class SavedEffects implements KeptEffects {
  readonly writes = new Map<string, string>();
  readonly logsJson: string[] = [];
  readonly consumedJson: string[] = [];

  add({ writes, logsJson, consumedJson }: KeptEffects): void {
    for (const [key, json] of writes) this.writes.set(key, json);
    for (const json of logsJson) this.logsJson.push(json);
    for (const json of consumedJson) this.consumedJson.push(json);
  }
}

/** What one call into the app has done so far, and the bytes that storing it would take. */
export class Effects implements KeptEffects {
  readonly writes = new Map<string, string>();
  readonly logsJson: string[] = [];
  readonly consumedJson: string[] = [];
  bytes = 0;
  /** Null until there is a savepoint. */
  private sinceSavepoint: { writes: Map<string, string>; firstLog: number; firstConsumed: number } | null =
    null;

  write(key: string, json: string): void {
    const before = this.writes.get(key);
    this.bytes +=
      fieldBytes(json) + (before === undefined ? fieldBytes(JSON.stringify(key)) : -fieldBytes(before));
    this.writes.set(key, json);
    this.sinceSavepoint?.writes.set(key, json);
  }

  /** For what the node will add to the writes. */
  setAside(bytes: number): void {
    this.bytes += bytes;
  }

  log(json: string): void {
    this.bytes += fieldBytes(json);
    this.logsJson.push(json);
  }

  consume(json: string): void {
    this.bytes += fieldBytes(json);
    this.consumedJson.push(json);
  }

  output(json: string): void {
    this.bytes += fieldBytes(json);
  }

  /** What is new since the last savepoint. */
  savepoint(): KeptEffects {
    const { logsJson, consumedJson } = this;
    const { writes = this.writes, firstLog, firstConsumed } = this.sinceSavepoint ?? {};
    this.sinceSavepoint = {
      writes: new Map(),
      firstLog: logsJson.length,
      firstConsumed: consumedJson.length,
    };
    return {
      writes: [...writes],
      logsJson: logsJson.slice(firstLog),
      consumedJson: consumedJson.slice(firstConsumed),
    };
  }
}

/** With its separator. */
function fieldBytes(json: string): number {
  return Buffer.byteLength(json) + 1;
}
