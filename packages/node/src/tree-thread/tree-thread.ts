import { MessageChannel, Worker } from 'node:worker_threads';
import { TREE_LIMITS, type TreeJob, type TreeRunner } from '@pawl/actors';
import { distFile } from '@pawl/app-host';
import { sendResult, type FromThread } from './messages';

/** Runs the jobs of all of a node's state trees on one thread, so that hashing never holds up the main thread. */
export class TreeThread implements TreeRunner {
  readonly limits = TREE_LIMITS;
  private worker: Worker | null = null;
  private readonly failers = new Set<(error: unknown) => void>();

  run(job: TreeJob): Promise<string> {
    const { port1: port, port2 } = new MessageChannel();
    let fail: (error: unknown) => void;
    return new Promise<string>((resolve, reject) => {
      this.failers.add((fail = reject));
      port.on('message', (message: FromThread) => {
        if ('root' in message) return resolve(message.root);
        if ('error' in message) return fail(message.error);
        const { call, method, argument } = message;
        job[method](argument as never)
          .then((result) => sendResult(port, call, method, result))
          .catch(fail);
      });
      (this.worker ??= this.start()).postMessage(port2, [port2]);
    }).finally(() => {
      this.failers.delete(fail);
      port.close();
    });
  }

  async close(): Promise<void> {
    await this.worker?.terminate();
  }

  /** If the thread ends, its jobs fail, and the next job starts another. */
  private start(): Worker {
    // Flags of the host program, such as `--input-type` or a loader, are not meant for this script.
    const worker = new Worker(distFile('tree-thread.js'), { execArgv: [] });
    let cause: unknown = new Error("the state tree's thread has ended");
    worker.on('error', (error) => (cause = error));
    worker.on('exit', () => {
      this.worker = null;
      for (const fail of this.failers) fail(cause);
    });
    worker.unref();
    return worker;
  }
}
