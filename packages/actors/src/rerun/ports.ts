import type { AppPort, StateStorage } from '../block-producer/app-port';
import type { LogAnswers } from './log-answers';

export interface RerunPorts {
  app(): Promise<Pick<AppPort, 'execute' | 'trial'>>;
  /** The same that the app reads from. */
  readonly logs: LogAnswers;
  readonly storage: StateStorage;
  readonly hasSystemTxs: boolean;
  /** The indexes of reverts without effects that stand, whatever the app does here, and of results that lacked a chain. */
  readonly accept: readonly number[];
}
