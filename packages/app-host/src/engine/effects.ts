import type { StateWrite } from '@pawl/actors';

/** What a receipt keeps of a transaction's work. */
export interface KeptEffects {
  readonly writes: Iterable<StateWrite>;
  readonly logsJson: readonly string[];
  readonly consumedJson: readonly string[];
}

export const NO_EFFECTS: KeptEffects = { writes: [], logsJson: [], consumedJson: [] };

/** What one call into the app has done so far, and the bytes that storing it would take. */
export class Effects implements KeptEffects {
  readonly writes = new Map<string, string>();
  readonly logsJson: string[] = [];
  readonly consumedJson: string[] = [];
  bytes = 0;

  write(key: string, json: string): void {
    const before = this.writes.get(key);
    this.bytes +=
      fieldBytes(json) + (before === undefined ? fieldBytes(JSON.stringify(key)) : -fieldBytes(before));
    this.writes.set(key, json);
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

  copy(): KeptEffects {
    return { writes: [...this.writes], logsJson: [...this.logsJson], consumedJson: [...this.consumedJson] };
  }
}

/** With its separator. */
function fieldBytes(json: string): number {
  return Buffer.byteLength(json) + 1;
}
