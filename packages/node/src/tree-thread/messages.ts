import type { TreeJob } from '@pawl/actors';

/** Each job has a channel of its own. The thread calls the job's methods over it, and at last sends the outcome. */
export type FromThread =
  | { readonly call: number; readonly method: keyof TreeJob; readonly argument: unknown }
  | { readonly root: string }
  | { readonly error: unknown };

/** A call that fails gets no answer: the channel is closed instead. */
export interface ToThread {
  readonly call: number;
  readonly result: unknown;
}
