import type { Batch, MirrorStatus } from '@pawl/protocol';
import type { BlockRoot } from '../block-log/model';
import type { LogName } from '../gatherer/events';
import { LOG_TITLES } from '../gatherer/logs';
import type { Excuse } from '../rerun/finding';
import { checkedTo } from './forks';
import { Misbehaviour } from './misbehaviour';
import type { MirrorHost } from './ports';
import { Sources } from './sources';

/** What the actors of one mirrored chain pass to each other. None of it is durable, and a restart finds it all again. */
export class Mirroring {
  readonly sources: Sources;
  /** From the sequencer to the batch-maker: the verified batches that are not stored yet, in order. */
  batches: Batch[] = [];
  /** From the block log to the state tree, and back. */
  readonly root: { wanted: number | null; computed: BlockRoot | null } = { wanted: null, computed: null };
  readonly excused: Record<Excuse, number> = { timeout: 0, limit: 0, accept: 0 };
  /** Once this is set, nothing more is copied or cosigned. */
  halted: { readonly cause: Misbehaviour; evidence: string | null } | null = null;
  /** Changes whenever a source's heads do. */
  news = 0;
  /** The size of each log that the witness was last asked to cosign, and could not. */
  readonly offered = new Map<LogName, number>();
  /** What each actor that copies is waiting for. */
  readonly waits = new Map<string, string>();
  private readonly listeners: (() => void)[] = [];

  constructor(private readonly host: MirrorHost) {
    const { chain, mirror, clock, logger, log } = host;
    this.sources = new Sources(mirror.sources, mirror.key, {
      monotonic: () => clock.monotonic(),
      convicts: (error) => this.convicts(error),
      onTrouble: ({ url }, trouble) => logger.warn('A source of the mirror fails', { chain, url, trouble }),
    });
    let isDue = false;
    log.subscribe(({ stream }) => {
      if (stream !== chain || isDue) return;
      // Once a commit, however many events it holds.
      isDue = true;
      log.journal.onDurable(log.journal.low, () => ((isDue = false), this.changed()));
    });
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  changed(): void {
    for (const listener of this.listeners) listener();
  }

  /** Anyone may hold what was lost with an operator before a take-over, and must not be able to halt the mirror with it. */
  private convicts(error: unknown): error is Misbehaviour {
    if (!(error instanceof Misbehaviour)) return false;
    const { rival } = error;
    return !rival || rival.size === 0 || rival.size > this.host.mirror.lostUpTo[rival.log];
  }

  /** Halts the chain if the work finds that the operator has misbehaved, and then gives null. */
  async orHalt<T>(work: Promise<T>): Promise<T | null> {
    try {
      return await work;
    } catch (cause) {
      if (!this.convicts(cause)) throw cause;
      this.halted ??= { cause, evidence: null };
      this.changed();
      return null;
    }
  }

  status(): MirrorStatus {
    const { halted, sources, excused, host } = this;
    const unchecked = [...this.offered].filter(([name, size]) => size > checkedTo(host, name));
    const waits = [
      ...this.waits.values(),
      ...unchecked.map(
        ([name, size]) =>
          `its witness is offered size ${size} of the ${LOG_TITLES[name]}, and it has checked ${checkedTo(host, name)}`,
      ),
    ];
    return {
      executes: this.host.mirror.versions.length > 0,
      sources: sources.all.map(({ url, blocks, trouble }) => ({ url, blocks, trouble })),
      waiting: (!halted && waits.join('; ')) || null,
      halted: halted && { finding: halted.cause.message, evidence: halted.evidence },
      excused: { timeouts: excused.timeout, outOfMemory: excused.limit, accepted: excused.accept },
    };
  }
}
