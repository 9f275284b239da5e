import type { Core, Running } from '@pawl/actors';
import type { ActorTable, Place } from '../actor-table';
import type { Revision } from './revision';

/** How long a reload waits for the actors that it starts. A new chain's `genesis` may take a minute. */
const READY_TIMEOUT_MS = 70_000;

/** The second half of a reload: it replaces some actors, tells the others, and starts those of the new chains. */
export class Replacer {
  /** By chain, the furthest that a flush has asked for. */
  readonly flushedTo = new Map<string, number>();
  /** Resolves when no reload is at work on the actors. */
  idle: Promise<unknown> = Promise.resolve();
  private readyWait: AbortController | null = null;
  private hasGivenUp = false;

  constructor(
    private readonly core: Core,
    private readonly table: ActorTable,
  ) {}

  /** `switchConfig` is called once the actors that are replaced have stopped, and before any starts. */
  revise(revision: Revision, switchConfig: () => void): Promise<void> {
    const revising = this.replaceActors(revision, switchConfig);
    this.idle = revising.catch(() => undefined);
    return revising;
  }

  /** For a node that is stopping: it waits for no actor to become ready. */
  giveUp(): void {
    this.hasGivenUp = true;
    this.readyWait?.abort();
  }

  private async replaceActors({ ports, replaced }: Revision, switchConfig: () => void): Promise<void> {
    const { table } = this;
    const isReplaced = ({ actor: { restartsFor }, chain }: Place): boolean =>
      chain !== null && restartsFor !== undefined && replaced.get(chain)?.includes(restartsFor) === true;
    const [old, kept] = [table.places.filter(isReplaced), table.places.filter((each) => !isReplaced(each))];
    await Promise.all(old.map((place) => table.runningAt(place)?.drain?.()));
    for (const place of old) table.stopOne(place);
    // As after a crash, an actor starts only from what is durable.
    await this.core.log.journal.settled();

    const oldApps = [...replaced].flatMap(
      ([chain, what]) => (what.includes('app') && table.appOf(chain)) || [],
    );
    table.ports = ports;
    switchConfig();
    const told = kept.map((place) =>
      table.runningAt(place)?.reconfigure?.(table.hostAt(place.chain) as never),
    );
    for (const app of oldApps) app.close();
    const added = table.places.filter((place) => !table.runningAt(place));
    const restarted = old.map((place) => this.restartOne(place).ready);
    const others = Promise.all([...restarted, ...told]);
    others.catch(() => undefined); // It is awaited below, unless the node stops first.
    await this.awaitReady(table.startGroup(added, true));
    await this.awaitReady(Promise.all([table.startGroup(added, false), others]), READY_TIMEOUT_MS);
  }

  /** An actor that keeps failing must hold up neither the next reload nor a stop. It goes on trying. */
  private async awaitReady(ready: Promise<unknown>, timeoutMs?: number): Promise<void> {
    const over = (this.readyWait = new AbortController());
    if (this.hasGivenUp) over.abort();
    const late = this.core.watcher
      .until('', () => false, { timeoutMs, signal: over.signal })
      .then(() => {
        throw new Error(
          over.signal.aborted ? 'the node is shutting down' : "an actor is not ready; see the actors' status",
        );
      });
    await Promise.race([ready, late]).finally(() => over.abort());
  }

  /** A flush that waits was asked of the actor that has gone. */
  private restartOne(place: Place): Running {
    const running = this.table.startOne(place);
    try {
      running.flush?.(this.flushedTo.get(place.chain as string) ?? 0);
    } catch {
      // The chain makes no blocks now, and whoever waits is told at their time limit.
    }
    return running;
  }
}
