import { frameBody, PawlError } from '@pawl/protocol';
import { rootMessage } from '@pawl/runtime';
import type { AppPort, CheckVerdict } from '../block-producer/app-port';
import type { Ticket } from '../mempool/order';
import type { CheckedRequest } from '../mempool/windows';
import type { Screened } from '../sequencer/place';
import { freshPositions, type ScreenedRequest } from './screen';

/** A call that the app has not answered. */
interface Question {
  readonly bodies: readonly Uint8Array[];
  resolve(verdicts: readonly CheckVerdict[]): void;
  reject(error: unknown): void;
}

/** Runs the app's `check` for any number of requests at once. Each of them still holds its room in the mailbox. */
export class Checker {
  private readonly running = new Set<Question>();
  private givenUp = false;
  /** Why the last check could not run. */
  trouble: string | null = null;

  /** `onTrouble` hears of each new cause once. */
  constructor(
    private appCheck: AppPort['check'],
    private readonly executedTo: () => number,
    private readonly onTrouble?: (cause: string) => void,
  ) {}

  /** Whether the app has yet to see any of the request's bodies. */
  isDue({ checked, screened }: ScreenedRequest): boolean {
    return this.appCheck !== undefined && !checked && freshPositions(screened).length > 0;
  }

  /** The request with the app's verdicts among its refusals. It rejects only with a `PawlError`. */
  async check(screened: Screened): Promise<CheckedRequest> {
    const fresh = freshPositions(screened);
    const checkedAt = this.executedTo();
    const verdicts = await this.ask(fresh.map((at) => frameBody(screened.frames, at))).catch(
      (error: unknown) => {
        const failure =
          error instanceof PawlError
            ? error
            : new PawlError('unavailable', `the app's check could not run: ${rootMessage(error)}`);
        if (!this.givenUp && this.trouble !== failure.message)
          this.onTrouble?.((this.trouble = failure.message));
        throw failure;
      },
    );
    this.trouble = null;
    const refusals = new Map(screened.refusals);
    const tickets = new Map<number, Ticket>();
    fresh.forEach((at, i) => {
      const verdict = verdicts[i];
      if (typeof verdict === 'string') refusals.set(at, { code: 'rejected', detail: verdict });
      else if (verdict) tickets.set(at, verdict);
    });
    return { ...screened, refusals, tickets, checkedAt };
  }

  /** Goes on with another app. The old one is about to be closed, so the new one is asked what that has yet to answer. */
  use(appCheck: AppPort['check']): void {
    if (appCheck === this.appCheck) return;
    this.appCheck = appCheck;
    this.trouble = null;
    for (const question of this.running) this.put(question);
  }

  /** Fails every check that is running, and every later one. */
  giveUp(): void {
    this.givenUp = true;
    for (const { reject } of this.running) reject(shuttingDown());
  }

  private async ask(bodies: readonly Uint8Array[]): Promise<readonly CheckVerdict[]> {
    if (this.givenUp) throw shuttingDown();
    return new Promise((resolve, reject) => this.put({ bodies, resolve, reject }));
  }

  private put(question: Question): void {
    const { appCheck, running } = this;
    const takeAnswer = (): boolean => appCheck === this.appCheck && running.delete(question);
    running.add(question);
    (appCheck?.(question.bodies) ?? Promise.resolve([])).then(
      (verdicts) => takeAnswer() && question.resolve(verdicts),
      (error: unknown) => takeAnswer() && question.reject(error),
    );
  }
}

function shuttingDown(): PawlError {
  return new PawlError('unavailable', "the node is shutting down, and did not wait for the app's check");
}
