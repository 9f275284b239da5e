// The mempool's rule, as a pure function. `testApp` orders its blocks with it too.

/** What the app's `check` says of a transaction's place. */
export interface Ticket {
  readonly priority: number;
  readonly turn: Turn | null;
}

export interface Turn {
  readonly sender: string;
  readonly nonce: number;
  /** The nonce that the executed state expects of the sender. */
  readonly nextNonce: number;
}

export const NO_TICKET: Ticket = { priority: 0, turn: null };

export interface Candidate extends Ticket {
  readonly id: string;
  /** Both only count up. Priority counts within one window. */
  readonly window: number;
  readonly arrival: number;
}

export interface Arrangement<T> {
  /** In the order in which to sequence them. */
  readonly ready: T[];
  /** Their nonces leave a gap. */
  readonly early: T[];
  /** Their nonces are taken, and why. */
  readonly conflicting: Map<T, string>;
}

/** `expected` gives the next nonce of a sender, from all of that sender's candidates. */
export function arrange<T extends Candidate>(
  candidates: readonly T[],
  expected: (sender: string, own: readonly T[]) => number,
): Arrangement<T> {
  const { early, conflicting }: Omit<Arrangement<T>, 'ready'> = { early: [], conflicting: new Map() };
  /** Each with the candidate whose rank it takes. */
  const ranked: { readonly candidate: T; readonly rank: T }[] = [];
  const bySender = new Map<string, T[]>();
  for (const candidate of candidates) {
    const sender = candidate.turn?.sender;
    if (sender === undefined) ranked.push({ candidate, rank: candidate });
    else if (!bySender.get(sender)?.push(candidate)) bySender.set(sender, [candidate]);
  }

  for (const [sender, own] of bySender) {
    const first = expected(sender, own);
    let next = first;
    let [holder, rank]: (T | undefined)[] = [];
    for (const candidate of own.sort((a, b) => nonceOf(a) - nonceOf(b) || a.arrival - b.arrival)) {
      const nonce = nonceOf(candidate);
      if (!holder || nonceOf(holder) !== nonce) holder = candidate;
      if (nonce < first)
        conflicting.set(candidate, `the sender's next nonce is ${first}, and this has ${nonce}`);
      else if (holder.id !== candidate.id)
        conflicting.set(candidate, `another transaction of the sender has the nonce ${nonce}`);
      else if (nonce > next) early.push(candidate);
      else {
        // A transaction goes no sooner than the one before it, however high its own priority.
        if (!rank || byRank(candidate, rank) > 0) rank = candidate;
        ranked.push({ candidate, rank });
        next = nonce + 1;
      }
    }
  }
  const ready = ranked.sort((a, b) => byRank(a.rank, b.rank)).map(({ candidate }) => candidate);
  return { ready, early, conflicting };
}

const nonceOf = ({ turn }: Ticket): number => turn?.nonce ?? 0;

function byRank(a: Candidate, b: Candidate): number {
  return a.window - b.window || b.priority - a.priority || a.arrival - b.arrival;
}
