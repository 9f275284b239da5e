import type { ConsumedLog, LogRef } from '@pawl/actors';
import type { App, AppContext } from '@pawl/app-host';
import type { BlockConfig, Consumed, Json, Log, Receipt, Tx } from '@pawl/protocol';
import type { Order, Params } from '../app';
import { digest, jcs } from './formats';
import type { Choices } from './history';

/** A deleted key is null. */
export type State = Readonly<Record<string, Json>>;

/** No hash covers the reason, and its words are the product's to choose. */
export type ModelReceipt = Omit<Receipt, 'reason'>;

interface Setting {
  readonly chain: string;
  readonly origin: string;
  readonly block: AppContext['block'];
  readonly config: BlockConfig;
  readonly state: State;
  readonly logsBefore: number;
  readonly choices: Choices;
}

interface Effects {
  readonly writes: Record<string, Json>;
  readonly logs: Log[];
  readonly consumed: Consumed[];
}

export function entriesOf(state: State, prefix: string): { key: string; value: Json }[] {
  return Object.entries(state)
    .filter(([key, value]) => key.startsWith(prefix) && value !== null)
    .map(([key, value]) => ({ key, value }))
    .sort((a, b) => Buffer.compare(Buffer.from(a.key), Buffer.from(b.key)));
}

/** One call into the app as the manual describes it, over a plain object: no cache, no runs and no storage. */
export class ModelCall {
  private readonly effects: Effects = { writes: {}, logs: [], consumed: [] };
  private saved: Effects = { writes: {}, logs: [], consumed: [] };
  private gasUsed = 0;
  private code: Receipt['code'] = 'app';
  private tooEarly = false;

  constructor(private readonly setting: Setting) {}

  async setUp(app: App<Params, Order>, from: string | null): Promise<Effects['writes']> {
    await (from === null ? app.genesis?.(this.context()) : app.migrate?.(this.context(), from));
    return this.effects.writes;
  }

  async execute(
    app: App<Params, Order>,
    { index, id, body }: Tx,
  ): Promise<{ receipt: ModelReceipt; writes: State }> {
    const bytes = Buffer.from(body, 'base64');
    const tx = {
      index,
      id,
      body: bytes,
      text: () => String(bytes),
      json: <T>() => JSON.parse(String(bytes)) as T,
    };
    this.tooEarly = this.setting.choices.execution(index).tooEarly;
    let ending: Pick<Receipt, 'outcome' | 'code' | 'output'> & Effects;
    try {
      const prepared = (await app.prepare?.(tx, this.context())) as Order;
      const output = ((await app.execute({ ...tx, prepared }, this.context())) ?? null) as Json;
      ending = { outcome: 'succeeded', code: null, output, ...this.effects };
    } catch {
      ending = { outcome: 'reverted', code: this.code, output: null, ...this.saved };
    }
    const { writes, ...rest } = ending;
    return { receipt: { index, id, gasUsed: this.gasUsed, ...rest }, writes };
  }

  private context(): AppContext<Params> {
    const { chain, origin, block, config, state, logsBefore } = this.setting;
    const { writes, logs, consumed } = this.effects;
    return {
      chain,
      origin,
      block,
      params: config.params as unknown as Params,
      get: async <T>(key: string) => (({ ...state, ...writes })[key] ?? null) as T,
      list: async <T>(prefix: string) =>
        entriesOf({ ...state, ...writes }, prefix) as { key: string; value: T }[],
      set: (key, value) => void (writes[key] = value as Json),
      delete: (key) => void (writes[key] = null),
      emit: (topic, data) =>
        void logs.push({ logIndex: logsBefore + logs.length, topic, data: data as Json }),
      savepoint: () =>
        void (this.saved = { writes: { ...writes }, logs: [...logs], consumed: [...consumed] }),
      useGas: (amount) => {
        if (this.gasUsed + amount > config.maxGas) this.revert('gas');
        this.gasUsed += amount;
      },
      consume: async (source) => this.consume(source),
      // The simulated app has no onTimer.
      schedule: () => this.revert('app'),
      unschedule: () => undefined,
    };
  }

  private consume(source: LogRef): ConsumedLog {
    if (this.tooEarly) this.revert('not_yet');
    const log = this.setting.choices.sourceLog(source) ?? this.revert('no_such_log');
    this.effects.consumed.push({ ...source, hash: digest(jcs(log)) });
    return log;
  }

  private revert(code: NonNullable<Receipt['code']>): never {
    this.code = code;
    throw new Error(code);
  }
}
