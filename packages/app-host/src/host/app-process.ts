import type { AppStorage } from '@pawl/actors';
import type { Clock } from '@pawl/runtime';
import { createActor, type Actor } from 'xstate';
import { reasonOf } from '../engine/reason';
import type { Death, FromApp, Job, JobReply, Note, Read, Salvage, ToApp } from '../messages';
import { processMachine } from './process-machine';

/** What a process is for. An app has one that executes, some that admit or answer queries, and at times one that rehearses. */
export type Role = 'execute' | 'admit' | 'rehearse' | 'query';

export interface Link {
  send(message: ToApp): void;
  kill(): void;
}

/** Starts a process. `onExit` comes after its last message. A simulator passes its own. */
export type Launch = (
  role: Role,
  events: { onMessage(message: FromApp): void; onExit(death: Death): void },
) => Link;

export interface ProcessOptions {
  readonly launch: Launch;
  readonly clock: Clock;
  readonly idleMs: number;
  readonly role: Role;
  readonly storage: AppStorage;
  onEnd(): void;
}

export type JobEnd<Kind extends Job['kind']> = JobReply<Kind> | Death;

interface Pending {
  onNote(note: Note): void;
  end(end: JobEnd<Job['kind']>): void;
}

const STOPPED: Death = { kind: 'died', code: 'app', reason: 'The app was stopped' };

/** One of an app's processes, as the node sees it: it takes jobs, and asks for reads. */
export class AppProcess {
  private readonly link: Link;
  private readonly life: Actor<typeof processMachine>;
  private readonly jobs = new Map<number, Pending>();
  private lastJob = 0;
  private lastWords: { readonly death: Death | null; readonly salvage: Salvage | null } | null = null;
  private death: Death | null = null;
  private isRetired = false;

  constructor(private readonly options: ProcessOptions) {
    const { launch, role, clock, idleMs } = options;
    this.link = launch(role, {
      onMessage: (message) => this.receive(message),
      onExit: (death) => this.end(this.lastWords?.death ?? death),
    });
    this.life = createActor(processMachine, {
      clock,
      input: { idleMs, stop: (why) => this.stop(why) },
    }).start();
  }

  /** Whether it can take another job. */
  get alive(): boolean {
    return this.death === null && this.lastWords === null && !this.isRetired;
  }

  get isIdle(): boolean {
    return this.jobs.size === 0;
  }

  /** Never rejects. All of a job's notes come before its end. */
  perform<J extends Job>(job: J, onNote: (note: Note) => void = () => undefined): Promise<JobEnd<J['kind']>> {
    if (this.death) return Promise.resolve(this.death);
    return new Promise((end) => {
      this.jobs.set(++this.lastJob, { onNote, end: end as Pending['end'] });
      this.link.send({ kind: 'job', id: this.lastJob, job });
      if (this.jobs.size === 1) this.life.send({ type: 'working' });
    });
  }

  stop(why = STOPPED): void {
    this.link.kill();
    this.end(why);
  }

  /** Stops it once the jobs that it has are done. */
  retire(): void {
    this.isRetired = true;
    if (this.isIdle) this.stop();
  }

  private receive(message: FromApp): void {
    if (this.death) return;
    if (message.kind === 'read') return void this.serve(message.id, message.read);
    if (message.kind === 'heartbeat') return this.life.send({ type: 'heartbeat' });
    if (message.kind === 'lastWords') return void (this.lastWords ??= message);
    const job = this.jobs.get(message.id);
    for (const note of message.notes) job?.onNote(note);
    if (!message.reply) return;
    this.jobs.delete(message.id);
    job?.end(message.reply);
    if (this.isRetired) this.retire();
    else if (this.isIdle) this.life.send({ type: 'rested' });
  }

  private end(death: Death): void {
    if (this.death) return;
    this.death = death;
    this.life.send({ type: 'ended' });
    const salvage = this.lastWords?.salvage;
    if (salvage) this.jobs.get(salvage.id)?.onNote({ kind: 'results', bytes: salvage.bytes });
    for (const job of this.jobs.values()) job.end(death);
    this.jobs.clear();
    this.options.onEnd();
  }

  private async serve(id: number, read: Read): Promise<void> {
    let answer: ToApp;
    try {
      answer = { kind: 'read', id, value: await readFrom(this.options.storage, read) };
    } catch (fault) {
      answer = { kind: 'readFailed', id, detail: reasonOf(fault) };
    }
    if (!this.death) this.link.send(answer);
  }
}

function readFrom(storage: AppStorage, read: Read): Promise<unknown> {
  if (read.method === 'getMany') return storage.getMany(read.keys);
  if (read.method === 'searchDueLog') return storage.searchDueLog(read.search);
  return read.method === 'scan' ? storage.scan(read.scan) : storage.readLog(read.ref, read.index);
}
