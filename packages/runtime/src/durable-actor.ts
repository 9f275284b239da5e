import { DamageError, rootMessage, soon } from '@pawl/journal';
import { createActor } from 'xstate';
import type {
  Actor,
  AnyActorRef,
  AnyMachineSnapshot,
  AnyStateMachine,
  EventObject,
  InspectionEvent,
  Observer,
  StateValue,
} from 'xstate';
import type { Clock } from './clock';
import type { EventLog } from './event-log';
import { Mailbox, type Envelope, type MailboxLimits, type Request } from './mailbox';
import { addressOf, type Model } from './model';
import { DECIDED, type Decision } from './record';

const BACK_OFF = { firstMs: 50, maxMs: 5000 };
/** This many crashes in a row make an actor `failed`. It is still tried again. */
const FAILED_AFTER = 5;
/** After a crash, how often to look whether an actor that records nothing is getting on with its work. */
const PROGRESS_CHECK_MS = 2000;
const DEFAULT_LIMITS: MailboxLimits = { messages: 10_000, bytes: 64 * 1024 * 1024 };

export type Health = 'running' | 'restarting' | 'failed' | 'stopped';
export type Inspect = Observer<InspectionEvent> | ((event: InspectionEvent) => void);

/** A request that its actor did not answer: `overloaded` if it never got in, `unavailable` if it may have. */
export class MailError extends Error {
  override readonly name = 'MailError';

  constructor(
    readonly code: 'overloaded' | 'unavailable',
    message: string,
  ) {
    super(message);
  }
}

export interface ActorOptions {
  readonly model: Model;
  readonly machine: AnyStateMachine;
  /** Null for an actor that serves the whole node. */
  readonly stream: string | null;
  readonly ports: unknown;
  readonly mailbox?: MailboxLimits;
  /** How far it is behind what it consumes, in its own unit. */
  readonly lag?: () => number;
  /** A fault outside that only its ports know of. */
  readonly trouble?: () => string | null;
}

export interface Surroundings {
  readonly log: EventLog;
  readonly clock: Clock;
  readonly inspect?: Inspect;
  readonly onCrash?: (address: string, error: unknown) => void;
}

export interface ActorReport {
  readonly stream: string | null;
  readonly kind: string;
  /** The machine's finite state, such as `open.idle`. */
  readonly state: string;
  readonly health: Health;
  readonly mailbox: MailboxLimits;
  readonly lag: number;
  readonly restarts: number;
  /** Why it crashed, until it has made progress, or else its context's `trouble`: a fault outside that it waits out. */
  readonly error: string | null;
  /** Why it last crashed, however long ago. */
  readonly lastCrash: string | null;
}

/** Hosts one machine: feeds it from a mailbox, journals what it decides, and starts it again if it throws. */
export class DurableActor<Message extends EventObject = never> {
  readonly address: string;
  private readonly mailbox: Mailbox<Message>;
  private readonly requests = new Set<Request>();
  private instance: Actor<AnyStateMachine> | null = null;
  private lastOffset = 0;
  private timer: unknown = null;
  private pumpScheduled = false;
  private stopped = false;
  private restarts = 0;
  private crashesInRow = 0;
  private lastCrash: string | null = null;

  constructor(
    readonly options: ActorOptions,
    private readonly surroundings: Surroundings,
  ) {
    this.address = addressOf(options.model, options.stream);
    this.mailbox = new Mailbox(options.mailbox ?? DEFAULT_LIMITS);
    queueMicrotask(() => this.start());
  }

  /** Sends a request, which holds its room in the mailbox until it is answered. A control request needs none. */
  ask<Reply>(
    compose: (reply: (value: Reply) => void) => Message,
    { bytes = 0, control = false }: { bytes?: number; control?: boolean } = {},
  ): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.stopped || (!this.instance && this.health === 'failed')) throw this.unavailable();
      const release = control ? () => undefined : this.mailbox.reserve(bytes);
      if (!release) throw new MailError('overloaded', `The mailbox of ${this.address} is full`);
      const finish = (settle: () => void): void => {
        if (!this.requests.delete(request)) return;
        release();
        settle();
      };
      const request: Request = { delivered: false, fail: (error) => finish(() => reject(error)) };
      this.requests.add(request);
      const message = compose((value) => {
        finish(() => resolve(value));
        if (!control) this.noteProgress();
      });
      this.mailbox.post({ message, request }, control ? 'control' : 'ordinary');
      this.schedulePump();
    });
  }

  /** Says that there may be work. It is never refused, and replaces a waiting nudge of its type. */
  nudge(message: Message): void {
    if (this.stopped) return;
    this.mailbox.post({ message }, 'nudge');
    this.schedulePump();
  }

  /** What the mailbox holds already stays, even beyond the new limits. */
  limitMailbox(limits: MailboxLimits): void {
    this.mailbox.limits = limits;
  }

  get health(): Health {
    if (this.stopped) return 'stopped';
    // A machine that only an operator can help says so with this tag.
    const gaveUp = (this.instance?.getSnapshot() as Partial<AnyMachineSnapshot> | undefined)?.hasTag?.(
      'failed',
    );
    if (gaveUp || this.crashesInRow >= FAILED_AFTER) return 'failed';
    return this.instance || this.crashesInRow === 0 ? 'running' : 'restarting';
  }

  report(): ActorReport {
    const { health, restarts, options } = this;
    const snapshot = this.instance?.getSnapshot() as
      { value: StateValue; context?: { trouble?: string | null } } | undefined;
    return {
      stream: options.stream,
      kind: options.model.kind,
      state: snapshot ? stateName(snapshot.value) : health,
      health,
      mailbox: this.mailbox.depth,
      lag: this.lag,
      restarts,
      error:
        this.crashesInRow > 0 ? this.lastCrash : (snapshot?.context?.trouble ?? options.trouble?.() ?? null),
      lastCrash: this.lastCrash,
    };
  }

  /** Ends the machine. Effects of what it has recorded still run; other requests are refused. */
  stop(): void {
    this.stopped = true;
    this.dropInstance();
    this.afterOwnEvents(() => this.failRequests('all'));
  }

  /** As `stop`, when what it has recorded will never be durable. */
  abandon(): void {
    this.stop();
    this.failRequests('all');
  }

  private start(): void {
    if (this.stopped) return;
    const { log, clock, inspect } = this.surroundings;
    const { machine, model, stream, ports } = this.options;
    const input = { model, state: log.latest.of(model, stream), ports };
    const instance = (this.instance = createActor(machine, { id: this.address, input, clock, inspect }));
    const ifCurrent = (act: () => void): void => (this.instance === instance ? this.guard(act) : undefined);

    instance.on(DECIDED, ({ decision }: { decision: Decision }) => ifCurrent(() => this.commit(decision)));
    instance.subscribe({
      next: () => this.schedulePump(),
      error: (error) => ifCurrent(() => this.crash(error)),
    });
    if (this.crashesInRow > 0) this.watchProgress(instance, this.lag);
    this.guard(() => instance.start());
  }

  private get lag(): number {
    return this.options.lag?.() ?? 0;
  }

  /** Only progress ends a row of crashes. Time does not, or a task that fails slowly would never count as failing. */
  private noteProgress(): void {
    if (this.instance) this.crashesInRow = 0;
  }

  /** Besides recording an event and answering a request, progress is to gain on its input, or to come to rest. */
  private watchProgress(instance: Actor<AnyStateMachine>, lagBefore: number): void {
    this.timer = this.surroundings.clock.setTimeout(() => {
      const { lag } = this;
      const { children } = instance.getSnapshot() as { children: Readonly<Record<string, unknown>> };
      const hasTask = Object.values(children).some(Boolean);
      if (lag < lagBefore || !hasTask) this.noteProgress();
      if (this.crashesInRow > 0) this.watchProgress(instance, lag);
    }, PROGRESS_CHECK_MS);
  }

  private commit({ events = [], effect }: Decision): void {
    const { model, stream } = this.options;
    if (events.length > 0) {
      this.lastOffset = this.surroundings.log.record(model, stream, events);
      this.noteProgress();
    }
    if (effect) this.afterOwnEvents(() => this.guard(effect));
  }

  private afterOwnEvents(callback: () => void): void {
    this.surroundings.log.journal.onDurable(this.lastOffset, callback);
  }

  /** XState lets an actor live on after a listener throws. */
  private guard(act: () => void): void {
    try {
      act();
    } catch (error) {
      this.crash(error);
    }
  }

  private schedulePump(): void {
    if (this.pumpScheduled || this.mailbox.isEmpty) return;
    this.pumpScheduled = true;
    soon(() => {
      this.pumpScheduled = false;
      this.pump();
    });
  }

  /** XState drops a message that the current state does not handle, so none is sent while it is `busy`. */
  private pump(): void {
    while (this.instance && !(this.instance.getSnapshot() as AnyMachineSnapshot).hasTag('busy')) {
      const { instance } = this;
      const envelope = this.mailbox.take();
      if (!envelope) return;
      this.guard(() => this.deliver(envelope, instance));
    }
  }

  /** A request that the machine would drop is refused, since its caller would otherwise wait for ever. */
  private deliver({ message, request }: Envelope<Message>, instance: Actor<AnyStateMachine>): void {
    if (!request) return instance.send(message);
    request.delivered = true;
    const snapshot = instance.getSnapshot() as AnyMachineSnapshot;
    if (snapshot.status === 'active' && snapshot.can(message)) return instance.send(message);
    const state = stateName(snapshot.value as StateValue);
    request.fail(
      new MailError('unavailable', `${this.address} takes no "${message.type}" while it is ${state}`),
    );
  }

  private crash(error: unknown): void {
    const { log, clock, onCrash } = this.surroundings;
    if (error instanceof DamageError) return log.journal.fail(error);
    if (!this.instance) return;
    this.dropInstance();
    this.crashesInRow++;
    this.lastCrash = rootMessage(error);
    onCrash?.(this.address, error);
    this.afterOwnEvents(() => {
      if (this.stopped) return;
      this.failRequests(this.health === 'failed' ? 'all' : 'delivered');
      const delayMs = Math.min(BACK_OFF.firstMs * 2 ** (this.crashesInRow - 1), BACK_OFF.maxMs);
      this.timer = clock.setTimeout(() => {
        this.restarts++;
        this.start();
      }, delayMs);
    });
  }

  private dropInstance(): void {
    const { instance } = this;
    this.instance = null;
    if (this.timer !== null) this.surroundings.clock.clearTimeout(this.timer);
    this.timer = null;
    if (instance) halt(instance);
  }

  private failRequests(which: 'all' | 'delivered'): void {
    if (which === 'all') this.mailbox.clear();
    for (const request of this.requests)
      if (which === 'all' || request.delivered) request.fail(this.unavailable());
  }

  private unavailable(): MailError {
    const cause = this.stopped ? 'has stopped' : `crashed: ${this.lastCrash}`;
    return new MailError('unavailable', `${this.address} ${cause}`);
  }
}

/** Stops a machine, even one that threw: XState leaves that one's I/O running. */
function halt(instance: Actor<AnyStateMachine>): void {
  const { status, children = {} } = instance.getSnapshot() as {
    status: string;
    children?: Record<string, AnyActorRef>;
  };
  if (status !== 'error') return void instance.stop();
  for (const child of Object.values(children)) child.send({ type: 'xstate.stop' });
}

function stateName(value: StateValue): string {
  if (typeof value === 'string') return value;
  return Object.entries(value)
    .map(([name, child = {}]) => [name, stateName(child)].filter(Boolean).join('.'))
    .join(', ');
}
