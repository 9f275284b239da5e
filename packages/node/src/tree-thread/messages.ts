import type { MessagePort } from 'node:worker_threads';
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

type Slice = Awaited<ReturnType<TreeJob['readSlice']>>;
type Edit = Parameters<TreeJob['commit']>[0];

// A message that is cloned copies its bytes twice, which for pages would add a third to a round. So their buffers are moved.

export function sendCall(port: MessagePort, call: number, method: keyof TreeJob, argument: unknown): void {
  const pages = method === 'commit' ? [...(argument as Edit).pages.values()] : [];
  const buffers = pages.flatMap((page) => (page ? (page.buffer as ArrayBuffer) : []));
  port.postMessage({ call, method, argument } satisfies FromThread, buffers);
}

/** The main thread keeps its own pages, so it moves one copy of them all. */
export function sendResult(port: MessagePort, call: number, method: keyof TreeJob, result: unknown): void {
  if (method !== 'readSlice') return port.postMessage({ call, result } satisfies ToThread);
  const { count, pages } = result as Slice;
  const { buffer } = Buffer.allocUnsafeSlow([...pages.values()].reduce((sum, { length }) => sum + length, 0));
  const copies = new Map<string, Uint8Array>();
  let at = 0;
  for (const [path, page] of pages) {
    const copy = new Uint8Array(buffer, at, page.length);
    copy.set(page);
    copies.set(path, copy);
    at += page.length;
  }
  port.postMessage({ call, result: { count, pages: copies } } satisfies ToThread, [buffer as ArrayBuffer]);
}
