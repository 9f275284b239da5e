import type { EventObject } from 'xstate';

export interface MailboxLimits {
  readonly messages: number;
  readonly bytes: number;
}

/** A caller that waits for an answer. */
export interface Request {
  delivered: boolean;
  fail(error: Error): void;
}

export interface Envelope<Message> {
  readonly message: Message;
  /** A nudge has none. */
  readonly request?: Request;
}

/** What waits for one actor. Control messages go first, then nudges, then the rest; each in order. */
export class Mailbox<Message extends EventObject> {
  private readonly control: Envelope<Message>[] = [];
  private readonly nudges = new Map<string, Envelope<Message>>();
  private readonly ordinary: Envelope<Message>[] = [];
  private held = { messages: 0, bytes: 0 };

  constructor(public limits: MailboxLimits) {}

  /** What counts against the limits: everything reserved and not yet released, delivered or not. */
  get depth(): MailboxLimits {
    return this.held;
  }

  get isEmpty(): boolean {
    return this.control.length + this.nudges.size + this.ordinary.length === 0;
  }

  /** Returns the function that gives the room back, or null if there is none. An empty mailbox takes any size. */
  reserve(bytes: number): (() => void) | null {
    const { held, limits } = this;
    const full = held.messages >= limits.messages || held.bytes + bytes > limits.bytes;
    if (full && held.messages > 0) return null;
    this.held = { messages: held.messages + 1, bytes: held.bytes + bytes };
    return () => {
      this.held = { messages: this.held.messages - 1, bytes: this.held.bytes - bytes };
    };
  }

  post(envelope: Envelope<Message>, lane: 'control' | 'nudge' | 'ordinary'): void {
    if (lane === 'nudge') this.nudges.set(envelope.message.type, envelope);
    else this[lane].push(envelope);
  }

  take(): Envelope<Message> | undefined {
    if (this.control.length > 0) return this.control.shift();
    for (const [type, envelope] of this.nudges) {
      this.nudges.delete(type);
      return envelope;
    }
    return this.ordinary.shift();
  }

  clear(): void {
    this.control.length = this.ordinary.length = 0;
    this.nudges.clear();
  }
}
