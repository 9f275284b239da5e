// The thread that hashes the state trees of a node.
import { parentPort, type MessagePort } from 'node:worker_threads';
import { runTreesInPlace, type TreeJob } from '@pawl/actors';
import { sendCall, type FromThread, type ToThread } from './messages';

const runner = runTreesInPlace();

parentPort?.on('message', (port: MessagePort) => {
  const send = (message: FromThread): void => port.postMessage(message);
  const waiting = new Map<number, (result: never) => void>();
  let calls = 0;
  const remote =
    (method: keyof TreeJob) =>
    (argument?: unknown): Promise<never> =>
      new Promise((resolve) => {
        waiting.set(++calls, resolve);
        sendCall(port, calls, method, argument);
      });
  port.on('message', ({ call, result }: ToThread) => {
    waiting.get(call)?.(result as never);
    waiting.delete(call);
  });
  runner
    .run({ nextWrites: remote('nextWrites'), readSlice: remote('readSlice'), commit: remote('commit') })
    .then(
      (root) => send({ root }),
      (error: unknown) => send({ error }),
    );
});
