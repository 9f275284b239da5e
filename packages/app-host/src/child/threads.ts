// What the system knows of this process's threads. Only Linux tells.
import { readdirSync, readFileSync } from 'node:fs';

const MS_PER_CLOCK_TICK = 10;

/**
 * - `computing`: the app's thread is on a core, or waits only for one.
 * - `delegating`: it waits, and another thread computes, such as one for `crypto.subtle`.
 * - `waiting`: nothing computes.
 * - `unknown`: it waits for the disk, which may only be slow, or the system does not tell.
 */
export type Activity = 'computing' | 'delegating' | 'waiting' | 'unknown';

export interface ThreadTimes {
  readonly appCpuMs: number;
  readonly processCpuMs: number;
}

export function readTimes(): ThreadTimes {
  const { user, system } = process.cpuUsage();
  const processCpuMs = (user + system) / 1000;
  return { processCpuMs, appCpuMs: statOf(String(process.pid))?.cpuMs ?? processCpuMs };
}

export function readActivity(): Activity {
  const state = statOf(String(process.pid))?.state;
  if (state === 'R') return 'computing';
  if (state !== 'S') return 'unknown';
  const running = readdirSync('/proc/self/task').filter((thread) => statOf(thread)?.state === 'R');
  // The thread that asks is one of them.
  return running.length > 1 ? 'delegating' : 'waiting';
}

/** The fields are those of proc_pid_stat(5), counted from the one after the thread's name. */
function statOf(thread: string): { state: string; cpuMs: number } | null {
  try {
    const text = readFileSync(`/proc/self/task/${thread}/stat`, 'latin1');
    const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
    return { state: fields[0] ?? '', cpuMs: (Number(fields[11]) + Number(fields[12])) * MS_PER_CLOCK_TICK };
  } catch {
    return null;
  }
}
