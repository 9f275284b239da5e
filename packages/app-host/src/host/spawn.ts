import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { distFile } from '../dist-file';
import { reasonOf } from '../engine/reason';
import { heapMib } from '../limits';
import { FD, OUT_OF_MEMORY, type Death, type FromApp } from '../messages';
import { endGroup, HAS_GROUPS } from '../process-group';
import { decoder, encode } from '../wire';
import type { Launch } from './app-process';

/** The last thing that V8 prints when it gives up for want of memory, or of room in one array or table. */
const V8_OUT_OF_MEMORY =
  /FATAL ERROR: .*out of memory|Fatal (JavaScript|process) (invalid size|out of memory|OOM)/;
/** A program that the app has detached may keep the app's output open for good. */
const OUTPUT_GRACE_MS = 200;

export interface SpawnOptions {
  readonly chain: string;
  readonly cacheBytes: number;
  /** Environment variables that the app is not given. */
  readonly secretVariables: readonly string[];
  /** Takes what the app prints. */
  onOutput(stream: 'stdout' | 'stderr', text: string): void;
}

/** Starts each of an app's processes as a child of this one. */
export function spawning({ chain, cacheBytes, secretVariables, onOutput }: SpawnOptions): Launch {
  return (role, { onMessage, onExit }) => {
    const env = Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !secretVariables.includes(name)),
    );
    const flags = [
      `--max-old-space-size=${heapMib(cacheBytes)}`,
      '--min-semi-space-size=16',
      '--max-semi-space-size=32',
      '--heap-growing-percent=100',
    ];
    // The last two arguments are only for whoever reads a list of processes.
    const child = spawn(
      process.execPath,
      [...flags, fileURLToPath(distFile('app-process.js')), chain, role],
      {
        env,
        detached: HAS_GROUPS,
        stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe', 'pipe'],
      },
    );
    child.on('error', (error) => onExit(died(`The app's process cannot start: ${reasonOf(error)}`)));
    const { pid } = child;
    if (pid === undefined) return { send: () => undefined, kill: () => undefined };
    // Some time after its exit, the id may be another's.
    const kill = (): void => void (child.exitCode === null && child.signalCode === null && endGroup(pid));
    child.on('exit', () => endGroup(pid));

    const pipes = child.stdio as unknown as Socket[];
    const pipe = (fd: number): Socket => pipes[fd] as Socket;
    for (const each of pipes.slice(1)) each.on('error', () => undefined);

    let ranOutOfMemory = false;
    for (const stream of ['stdout', 'stderr'] as const)
      child[stream]?.setEncoding('utf8').on('data', (text: string) => {
        ranOutOfMemory ||= stream === 'stderr' && V8_OUT_OF_MEMORY.test(text);
        // A rehearsal is no execution, and what it prints would only mislead.
        if (role !== 'rehearse') onOutput(stream, text);
      });

    const incoming = [pipe(FD.fromApp), pipe(FD.fromGuard)];
    for (const each of incoming) {
      const take = decoder<FromApp>(onMessage);
      each.on('data', (chunk: Buffer) => {
        try {
          take(chunk);
        } catch {
          // The app has written to a descriptor that is not its own.
          each.destroy();
          kill();
        }
      });
    }

    async function reportExit(code: number | null, signal: string | null): Promise<void> {
      const drained = (each: Socket): Promise<void> =>
        finished(each, { writable: false }).catch(() => undefined);
      const outputs = Promise.all([pipe(1), pipe(2)].map(drained));
      await Promise.all([
        ...incoming.map(drained),
        Promise.race([outputs, sleep(OUTPUT_GRACE_MS, null, { ref: false })]),
      ]);
      for (const each of pipes.slice(1)) each.destroy();
      if (signal === null) onExit(died(`The app exited with code ${code}`));
      else onExit(ranOutOfMemory ? OUT_OF_MEMORY : died(`The app's process was ended by ${signal}`));
    }
    child.on('exit', (code, signal) => void reportExit(code, signal));

    return { send: (message) => void pipe(FD.toApp).write(encode(message)), kill };
  };
}

const died = (reason: string): Death => ({ kind: 'died', code: 'app', reason });
