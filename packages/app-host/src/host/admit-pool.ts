import type { AppStorage } from '@pawl/actors';
import { toFrames } from '@pawl/protocol';
import type { Admission } from '../engine/admit';
import type { Job, Note } from '../messages';
import type { AppProcess } from './app-process';
import type { Processes } from './processes';
import { Slots } from './slots';

/** What one process is given at once. */
const PIECE = { leastBodies: 16, mostBodies: 128, bytes: 1024 * 1024 };
/** Calls that resume together are timed as one, so a piece should take no more than this share of one call's limit. */
const PIECE_SHARE_OF_LIMIT = 0.25;
/** Processes beyond one for each core, so that some slow bodies do not hold up everybody. */
const SPARE_PROCESSES = 4;
/**
 * How long a request that has no process waits before a spare one is started for it. A process that is merely busy
 * answers sooner, and more processes would then only take the cores from execution.
 */
const SPARE_AFTER_MS = 150;

const ADMITTING = { hook: 'prepare or check' };

export interface AdmitRequest {
  readonly bodies: readonly Uint8Array[];
  /** False runs only `prepare`. */
  readonly check: boolean;
  onAdmission(position: number, admission: Admission): void;
}

interface Work extends AdmitRequest {
  /** The positions that no process has. */
  readonly todo: number[];
  /** How many of its pieces are in progress. */
  pieces: number;
  resolve(): void;
  reject(error: unknown): void;
}

/**
 * Runs `prepare` and `check`, in as many processes as the work needs and the cores allow. Requests take turns.
 *
 * The bodies that a process took with it when it died are only suspects. They run again one at a time in a fresh
 * process, and a body is refused only if it ends a process in which it was the first.
 */
export class AdmitPool {
  private readonly members = new Set<AppProcess>();
  /** The last to finish is used first, so that those which are not needed fall idle and end. */
  private readonly free: AppProcess[] = [];
  /** The requests that have bodies to give out. The next is first. */
  private readonly waiting = new Set<Work>();
  private readonly trials: Slots;
  /** How many bodies like the last ones fit the time of a piece. */
  private fitting = PIECE.mostBodies;
  private isStarting = false;
  private spareTimer: unknown = null;

  constructor(
    private readonly processes: Processes,
    private readonly storage: AppStorage,
    private readonly cores: number,
  ) {
    this.trials = new Slots(Math.max(2, cores));
  }

  /** Resolves once each body has its admission. */
  run(request: AdmitRequest): Promise<void> {
    return new Promise((resolve, reject) => {
      if (request.bodies.length === 0) return resolve();
      this.waiting.add({ ...request, todo: [...request.bodies.keys()], pieces: 0, resolve, reject });
      this.dispatch();
    });
  }

  private dispatch(): void {
    for (let work; (work = this.next());) {
      const process = this.takeFree();
      if (!process) return this.grow();
      if (!process.alive) continue;
      this.cancelSpare();
      const piece = cutPiece(work, this.cores, this.fitting);
      this.waiting.delete(work);
      if (work.todo.length > 0) this.waiting.add(work);
      void this.finish(work, this.admit(process, work, piece));
    }
  }

  /** A job that waits may begin to compute. So its process is shared only once there are enough, and none is idle. */
  private takeFree(): AppProcess | undefined {
    const idle = this.free.findLastIndex(({ isIdle }) => isIdle);
    if (idle >= 0) return this.free.splice(idle, 1)[0];
    return this.members.size < Math.max(2, this.cores) ? undefined : this.free.pop();
  }

  /** One request never has more processes than there are cores, which leaves the spare ones to others. */
  private next(): Work | undefined {
    for (const work of this.waiting) if (work.pieces < this.cores) return work;
    return undefined;
  }

  private async finish(work: Work, admitting: Promise<void>): Promise<void> {
    work.pieces++;
    await admitting.catch((error: unknown) => this.fail(work, error));
    if (--work.pieces === 0 && work.todo.length === 0) work.resolve();
    this.dispatch();
  }

  private fail(work: Work, error: unknown): void {
    this.waiting.delete(work);
    work.todo.length = 0;
    work.reject(error);
  }

  private async admit(process: AppProcess, work: Work, piece: readonly number[]): Promise<void> {
    const undecided = new Set(piece);
    const { clock, settings } = this.processes.options;
    const began = clock.monotonic();
    let isFree = false;
    const setFree = (count: number): void => {
      if (isFree) return;
      isFree = true;
      this.free.push(process);
      const msPerBody = (clock.monotonic() - began) / count;
      this.fitting = Math.ceil((PIECE_SHARE_OF_LIMIT * settings.txTimeoutMs) / msPerBody);
    };
    const end = await process.perform(jobOf(work, piece, false), (note) => {
      for (const position of report(work, piece, note)) undecided.delete(position);
      if (note.kind !== 'waiting') return;
      setFree(piece.length);
      this.dispatch();
    });
    if (end.kind === 'answered') {
      const notBegun = piece.slice(end.answer);
      for (const position of notBegun) undecided.delete(position);
      work.todo.unshift(...notBegun);
      if (work.todo.length > 0) this.waiting.add(work);
      // The calls that it gave up on would otherwise go on for good.
      if (undecided.size > 0) process.retire();
    } else this.processes.bury(process, end, ADMITTING);
    setFree(end.kind === 'answered' ? end.answer : piece.length);
    if (undecided.size > 0) this.dispatch();
    for (let suspects = [...undecided]; suspects.length > 0;) {
      const accused = suspects;
      suspects = await this.trials.run(() => this.judge(work, accused));
    }
  }

  /** Gives the suspects that are left. */
  private async judge(work: Work, suspects: readonly number[]): Promise<number[]> {
    const { process } = await this.processes.start('admit', this.storage);
    const heard = { began: false, admissions: 0 };
    const end = await process.perform(jobOf(work, suspects, true), (note) => {
      heard.began ||= note.kind === 'began';
      heard.admissions += report(work, suspects, note).length;
    });
    if (end.kind === 'answered') {
      process.stop();
      return [];
    }
    const { code, reason } = this.processes.bury(process, end, ADMITTING);
    if (!heard.began) throw new Error(`The app fails before any transaction reaches it: ${reason}`);
    if (heard.admissions === 0) work.onAdmission(suspects[0] as number, { kind: 'reverted', code, reason });
    return suspects.slice(Math.max(1, heard.admissions));
  }

  private grow(): void {
    if (this.isStarting || this.members.size >= this.cores + SPARE_PROCESSES) return;
    if (this.members.size < this.cores) return void this.addMember();
    this.spareTimer ??= this.processes.options.clock.setTimeout(() => {
      this.spareTimer = null;
      if (this.next() && !this.isStarting) void this.addMember();
    }, SPARE_AFTER_MS);
  }

  private cancelSpare(): void {
    if (this.spareTimer !== null) this.processes.options.clock.clearTimeout(this.spareTimer);
    this.spareTimer = null;
  }

  private async addMember(): Promise<void> {
    this.isStarting = true;
    let member: AppProcess | undefined;
    try {
      ({ process: member } = await this.processes.start('admit', this.storage, () => {
        if (member) this.members.delete(member);
        // Its place is free now, and no timer may outlast the node.
        this.cancelSpare();
      }));
      if (member.alive) this.members.add(member);
      this.free.push(member);
    } catch (error) {
      // The processes that there are can do the work, however slowly.
      if (this.members.size > 0) return;
      for (const work of this.waiting) this.fail(work, error);
    } finally {
      this.isStarting = false;
    }
    this.dispatch();
  }
}

/** Takes the next positions from a request: a share for each core, within the limits of a piece. */
function cutPiece({ todo, bodies }: Work, cores: number, fitting: number): number[] {
  const share = Math.max(PIECE.leastBodies, Math.ceil(bodies.length / cores));
  const most = Math.min(PIECE.mostBodies, fitting, share);
  let [count, bytes] = [0, 0];
  while (count < Math.min(most, todo.length) && bytes < PIECE.bytes)
    bytes += bodies[todo[count++] as number]?.length ?? 0;
  return todo.splice(0, count);
}

function jobOf(
  { bodies, check }: Work,
  positions: readonly number[],
  stepwise: boolean,
): Extract<Job, { kind: 'admit' }> {
  const frames = toFrames(positions.map((position) => bodies[position] as Uint8Array)).bytes;
  return { kind: 'admit', frames, check, stepwise };
}

/** Passes on the admissions in a note, and gives their positions in the request. */
function report(work: Work, piece: readonly number[], note: Note): number[] {
  if (note.kind !== 'admitted') return [];
  return note.positions.map((at, i) => {
    const position = piece[at] as number;
    work.onAdmission(position, note.admissions[i] as Admission);
    return position;
  });
}
