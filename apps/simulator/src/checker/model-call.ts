import type { ConsumedLog, LogRef } from '@pawl/actors';
import type { App, AppContext } from '@pawl/app-host';
import type { BlockConfig, Consumed, Json, Log, Receipt, Tx } from '@pawl/protocol';
import type { Order, Params } from '../app';
import { digest, jcs } from './formats';
import type { Choices } from './history';
import {
  ACTIVATION,
  afterDelivering,
  afterSubscribing,
  claimIn,
  INBOX,
  RESERVED,
  TIMER,
  timersIn,
} from './model-system';
import type { Claim } from './model-system';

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
  /** The transaction's, or else the first of the block. */
  readonly index: number;
  readonly hasTimers: boolean;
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
      const claim = claimIn(bytes);
      const prepare = async (): Promise<Order> => (await app.prepare?.(tx, this.context())) as Order;
      const isSystem =
        claim && index >= Number((this.setting.state[ACTIVATION] as { index?: number })?.index);
      const returned = await (isSystem
        ? this.executeClaim(app, claim)
        : app.execute({ ...tx, prepared: await prepare() }, this.context()));
      const output = (returned ?? null) as Json;
      ending = { outcome: 'succeeded', code: null, output, ...this.effects };
    } catch {
      ending = { outcome: 'reverted', code: this.code, output: null, ...this.saved };
    }
    const { writes, ...rest } = ending;
    return { receipt: { index, id, gasUsed: this.gasUsed, ...rest }, writes };
  }

  private executeClaim(app: App<Params, Order>, claim: Claim): unknown {
    const { state, block, choices } = this.setting;
    const ctx = this.context();
    const spend = (key: string, value: Json): void => (ctx.set(key, value), ctx.savepoint());
    if (claim.kind === 'open') return null;
    if (claim.kind === 'subscribe')
      return spend(INBOX + claim.chain, afterSubscribing(state, claim.chain, claim.filters));
    if (claim.kind === 'timer') {
      const { key, at, setting, data } = timersIn(state)[0] ?? this.revert('app');
      const holds =
        key === claim.key && at === claim.at && setting === claim.setting && at <= block.timestamp;
      if (!app.onTimer || !holds) this.revert('app');
      spend(TIMER + key, null);
      return app.onTimer({ key, at, data }, ctx);
    }
    const ref = { chain: claim.chain, block: claim.block, logIndex: claim.logIndex };
    const cursors = afterDelivering(state, ref, choices.logsOf(ref.chain));
    if (!app.onLog || !cursors) this.revert('app');
    const log = this.consume(ref);
    spend(INBOX + ref.chain, cursors);
    return app.onLog({ ...ref, ...log }, ctx);
  }

  private context(): AppContext<Params> {
    const { chain, origin, block, config, state, logsBefore, index, hasTimers } = this.setting;
    const { writes, logs, consumed } = this.effects;
    return {
      chain,
      origin,
      block,
      params: config.params as unknown as Params,
      get: async <T>(key: string) => (({ ...state, ...writes })[key] ?? null) as T,
      list: async <T>(prefix: string) =>
        entriesOf({ ...state, ...writes }, prefix).filter(({ key }) => !key.startsWith(RESERVED)) as {
          key: string;
          value: T;
        }[],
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
      schedule: (key, at, data) =>
        void (writes[TIMER + key] = hasTimers
          ? { at, data: data as Json, setting: index }
          : this.revert('app')),
      unschedule: (key) => void (state[ACTIVATION] && (writes[TIMER + key] = null)),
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
