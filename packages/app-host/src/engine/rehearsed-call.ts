import type { BlockContext } from '@pawl/actors';
import type { AppContext, ChainContext } from '../define-app';
import type { AppState } from '../state/app-state';
import { ReadingCall } from './reading-call';

const ignore = (): void => undefined;

/** A call of `execute` that is made only for the sake of what it reads. Thousands are in progress at once, so it does little else. */
export class RehearsedCall extends ReadingCall {
  constructor(
    chain: ChainContext<unknown>,
    state: AppState,
    private readonly block: BlockContext,
    private readonly writes = new Map<string, string>(),
  ) {
    super(chain, state, writes);
  }

  async run(hook: (ctx: AppContext<unknown>) => unknown): Promise<void> {
    const { chain, origin, params } = this.chain;
    const set = (key: string, value: unknown): void => void this.writes.set(key, JSON.stringify(value));
    try {
      await hook({
        chain,
        origin,
        params,
        block: this.block,
        get: (key) => this.get(key),
        list: (prefix, options) => this.list(prefix, options),
        set,
        delete: (key) => set(key, null),
        emit: ignore,
        useGas: ignore,
        savepoint: ignore,
        schedule: ignore,
        unschedule: ignore,
        // Reading another chain's log may ask an EVM node.
        consume: () => Promise.reject(new Error('A rehearsal consumes nothing')),
      });
    } catch {
      // It has still shown what it reads up to here.
    }
    this.ended = true;
  }
}
