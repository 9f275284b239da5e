import type { AppStorage } from '@pawl/actors';
import type { AppRunner } from './app-runner';
import { asApp } from './app-shape';
import type { App } from './define-app';
import { Engine, refusalOf, type EngineOptions } from './engine';

/** Runs an app on the caller's thread, and so with no timeout: for tests and simulations. */
export function inProcessRunner(app: App<unknown>, storage: AppStorage, options: EngineOptions): AppRunner {
  const engine = new Engine(asApp(app), storage, options);
  return {
    identity: { name: app.name, version: app.version },
    setUp: async (setup, block) => Buffer.from(await engine.setUp(setup, block)),
    async execute(run) {
      let text = '';
      const sink = {
        bytes: 0,
        append(line: string): void {
          text += line;
          sink.bytes += Buffer.byteLength(line);
        },
        savepoint: (): void => undefined,
      };
      // The app gets a copy of the bodies, as it does in a worker.
      const stop = await engine.execute({ ...run, frames: new Uint8Array(run.frames) }, sink);
      return { results: Buffer.from(text), stop };
    },
    check:
      app.check &&
      (async (bodies) => {
        const refusals = [];
        for (const body of bodies) refusals.push(await refusalOf(app, new Uint8Array(body)));
        return refusals;
      }),
    close: () => undefined,
  };
}
