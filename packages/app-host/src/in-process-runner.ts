import type { AppStorage } from '@pawl/actors';
import type { App, ChainContext } from './define-app';
import { Engine } from './engine/engine';
import type { AppRunner } from './host/app-runner';
import { Gate } from './host/gate';
import { STATE_CACHE_BYTES } from './limits';
import { asApp } from './loading/app-shape';
import { sliceRun } from './packed-run';

export interface InProcessOptions extends ChainContext<unknown> {
  readonly cacheBytes?: number;
}

/** Runs an app on the caller's thread, and so with no limits of time or memory: for tests. */
export function inProcessRunner(
  app: App<unknown>,
  storage: AppStorage,
  options: InProcessOptions,
): AppRunner {
  const engine = new Engine(asApp(app), storage, {
    ...options,
    cacheBytes: options.cacheBytes ?? STATE_CACHE_BYTES,
  });
  // The app gets a copy of each body, as it does in a process of its own.
  const gate = new Gate(async ({ bodies, check, onAdmission }) => {
    const admit = engine.admitter(check);
    for (const [at, body] of bodies.entries()) onAdmission(at, await admit(new Uint8Array(body)));
  });
  return {
    identity: { name: app.name, version: app.version },
    setUp: async (setup, block) => Buffer.from(await engine.setUp(setup, block)),
    async execute(run) {
      const ahead = app.prepare ? await gate.forRun(run, []) : null;
      const prepared = ahead?.prepared ?? null;
      const { frames, ids } = prepared ? sliceRun(run, 0, prepared.length) : run;
      const lines: string[] = [];
      const sink = {
        bytes: 0,
        append(line: string): void {
          lines.push(line);
          sink.bytes += Buffer.byteLength(line);
        },
      };
      engine.warm(run.start);
      const { stop } = await engine.execute(
        { ...run, frames: new Uint8Array(frames), ids, prepared, findings: [] },
        sink,
      );
      ahead?.done(lines.length);
      return { results: Buffer.from(lines.join('')), stop };
    },
    check: app.prepare || app.check ? (bodies) => gate.check(bodies) : undefined,
    close: () => undefined,
  };
}
