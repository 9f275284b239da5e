import type { Clock } from '@pawl/runtime';
import type { JobReply, Note } from '../messages';
import type { SessionPorts } from './session';

/** A job from its arrival to its reply. The guard holds it to its limit for as long as it is not merely waiting. */
export class OpenJob {
  readonly clock: Clock;
  private notes: Note[] = [];
  private isGuarded = true;

  constructor(
    private readonly ports: SessionPorts,
    readonly id: number,
    readonly limitMs: number,
    maxGrowthBytes: number,
  ) {
    this.clock = ports.clock;
    ports.board.beginJob(limitMs, maxGrowthBytes);
  }

  /** Marks the beginning or the end of a call, so that the next call has its own time. */
  step(): void {
    this.ports.board.step();
  }

  /** The note goes with the next message. */
  add(note: Note): void {
    this.notes.push(note);
  }

  tell(note: Note): void {
    this.add(note);
    this.send();
  }

  /** Frees the process for other jobs. This one must then keep its own time. */
  standAside(): void {
    this.unguard();
    this.tell({ kind: 'waiting' });
  }

  close(reply: JobReply): void {
    this.unguard();
    this.send(reply);
  }

  private unguard(): void {
    if (this.isGuarded) this.ports.board.endJob();
    this.isGuarded = false;
  }

  private send(reply?: JobReply): void {
    this.ports.send({ kind: 'job', id: this.id, notes: this.notes, reply });
    this.notes = [];
  }
}
