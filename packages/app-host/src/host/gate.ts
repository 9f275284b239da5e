import { hasSystemPrefix, type CheckVerdict, type PackedRun } from '@pawl/actors';
import { PawlError } from '@pawl/protocol';
import { isRevert, type Prepared } from '../engine/prepared';
import { reasonOf } from '../engine/reason';
import { bodiesOf, idsOf, packRun, sliceRuns } from '../packed-run';
import type { AdmitRequest } from './admit-pool';

/** What `prepare` has made of the transactions that wait to be executed. The oldest leave first. */
const KEPT_BYTES = 64 * 1024 * 1024;
const ENTRY_OVERHEAD_BYTES = 256;
/** How much is prepared again ahead of execution. More would push out what is needed first. */
const AHEAD_BYTES = KEPT_BYTES / 4;
/** A run ends with the transaction that takes what was prepared for it to this size. */
const RUN_BYTES = 8 * 1024 * 1024;
/** Stands in for a body that `prepare` must not see. */
const UNPREPARED = new Uint8Array();

/**
 * Where bodies meet `prepare` and `check`. What `prepare` makes of a body at admission is kept until the body has
 * been executed. What is not there then, as after a restart, is made again, well ahead of the run that needs it.
 */
export class Gate {
  private readonly kept = new Map<string, Prepared>();
  private keptBytes = 0;
  /** Of the last few results. It starts high, so that little is prepared before their size is known. */
  private meanBytes = AHEAD_BYTES / 64;
  /** The ids that are being prepared for execution, each with the run that waits for it, or null. */
  private readonly awaited = new Map<string, ((outcome: Prepared | Error) => void) | null>();

  constructor(
    private readonly admit: (request: AdmitRequest) => Promise<void>,
    private readonly hasSystemTxs = false,
  ) {}

  async check(bodies: readonly Uint8Array[]): Promise<CheckVerdict[]> {
    const verdicts = bodies.map((): CheckVerdict => null);
    const faults: string[] = [];
    let ids: string[] | undefined;
    await this.admit({
      bodies,
      check: true,
      onAdmission: (at, admission) => {
        if (admission.kind === 'reverted') verdicts[at] = admission.reason;
        if (admission.kind === 'stalled') faults.push(admission.detail);
        if (admission.kind !== 'passed') return;
        verdicts[at] = admission.ticket;
        if (admission.prepared)
          this.keep((ids ??= keysOf(packRun(bodies)))[at] as string, admission.prepared);
      },
    }).catch((error: unknown) => faults.push(reasonOf(error)));
    if (faults.length > 0)
      throw new PawlError('unavailable', `the app cannot check transactions now: ${faults[0]}`);
    return verdicts;
  }

  /** What was prepared for a run's first transaction, and for as many more as are ready. `done` forgets some of it. */
  async forRun(
    run: PackedRun,
    upcoming: readonly PackedRun[],
  ): Promise<{ readonly prepared: Prepared[]; done(count: number): void }> {
    const ids = keysOf(run);
    const [firstId = ''] = ids;
    if (ids.some((id) => !this.kept.has(id)))
      this.prepareMissing(sliceRuns([run, ...upcoming], 0, Math.ceil(AHEAD_BYTES / this.meanBytes)));
    const first =
      this.kept.get(firstId) ??
      (await new Promise<Prepared | Error>((resolve) => this.awaited.set(firstId, resolve)));
    if (first instanceof Error) throw first;
    return {
      prepared: this.leading(ids.slice(1), [first]),
      done: (count) => ids.slice(0, count).forEach((id) => this.forget(id)),
    };
  }

  /** What is ready for a run's first transactions. */
  ready(run: PackedRun): Prepared[] {
    return this.leading(keysOf(run), []);
  }

  private leading(ids: readonly string[], found: Prepared[]): Prepared[] {
    let bytes = 0;
    for (const id of ids) {
      const prepared = this.kept.get(id);
      if (!prepared || (bytes += bytesOf(prepared)) > RUN_BYTES) break;
      found.push(prepared);
    }
    return found;
  }

  private prepareMissing(run: PackedRun): void {
    const all = bodiesOf(run);
    const missing: { id: string; body: Uint8Array }[] = [];
    for (const [at, id] of keysOf(run).entries()) {
      const prepared = this.kept.get(id);
      // Keeping it again makes it the newest, so that the missing ones do not push it out.
      if (prepared) this.keep(id, prepared);
      else if (this.hasSystemTxs && hasSystemPrefix(all[at] as Uint8Array)) this.keep(id, UNPREPARED);
      else if (!this.awaited.has(id)) missing.push({ id, body: all[at] as Uint8Array });
    }
    const open = new Set(missing.map(({ id }) => id));
    const settle = (id: string, outcome: Prepared | Error): void => {
      if (!open.delete(id)) return;
      this.awaited.get(id)?.(outcome);
      this.awaited.delete(id);
      if (!(outcome instanceof Error)) this.keep(id, outcome);
    };
    for (const id of open) this.awaited.set(id, null);
    this.admit({
      bodies: missing.map(({ body }) => body),
      check: false,
      onAdmission: (at, admission) =>
        settle(
          missing[at]?.id as string,
          (admission.kind === 'passed' ? admission.prepared : admission) as Prepared,
        ),
    }).catch((error: unknown) =>
      open.forEach((id) => settle(id, new Error(reasonOf(error), { cause: error }))),
    );
  }

  private keep(id: string, prepared: Prepared): void {
    this.forget(id);
    this.kept.set(id, prepared);
    this.keptBytes += bytesOf(prepared);
    this.meanBytes += (bytesOf(prepared) - this.meanBytes) / 8;
    if (this.keptBytes <= KEPT_BYTES) return;
    // Many at once, since finding the oldest walks over all that has left the map.
    for (const oldest of this.kept.keys()) {
      if (this.keptBytes <= 0.9 * KEPT_BYTES) break;
      this.forget(oldest);
    }
  }

  private forget(id: string): void {
    const prepared = this.kept.get(id);
    if (prepared) this.keptBytes -= bytesOf(prepared);
    this.kept.delete(id);
  }
}

const keysOf = (run: PackedRun): string[] => idsOf(run, 'latin1');

function bytesOf(prepared: Prepared): number {
  return ENTRY_OVERHEAD_BYTES + (isRevert(prepared) ? 2 * prepared.reason.length : prepared.length);
}
