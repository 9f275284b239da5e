// The checks of a request that need none of the witness's state, and so are made outside its mailbox.
import { blockLogKey, parseAddCheckpoint, parseCheckpoint, parseVerifierKey } from '@pawl/protocol';
import { ownSignature, PawlError, VerificationError, verifyCheckpoint } from '@pawl/protocol';
import type { AddCheckpoint, Checkpoint, Verifier } from '@pawl/protocol';
import { refused, tryLater, type WitnessAnswer } from './answer';
import type { Gate } from './gate';

/** For each log, so that a flood for one log leaves room for the others. */
export const MAX_WAITING_IN_GATE = 256;

type Gates = ReadonlyMap<string, { readonly key: Verifier; readonly gate: Gate }>;
type Screened = AddCheckpoint & { readonly checkpoint: Checkpoint };

export class Screen {
  private readonly keys: readonly Verifier[];
  private readonly waiting = new Map<string, number>();

  constructor(
    verifierKeys: readonly string[],
    private readonly gates: () => Gates,
  ) {
    this.keys = verifierKeys.map(parseVerifierKey).flatMap((key) => [key, blockLogKey(key)]);
  }

  /** Gives the request if it may go on to the witness, and otherwise its answer. */
  async check(body: string): Promise<Screened | WitnessAnswer> {
    const request = parse(body);
    if ('status' in request) return request;
    const { oldSize, note } = request;
    const checkpoint = parseCheckpoint(note);
    const { origin, size } = checkpoint;

    const gated = this.gates().get(origin);
    const keys = gated ? [gated.key] : this.keys.filter((key) => key.origin === origin);
    if (keys.length === 0) return refused(404, 'this witness does not know the log of this checkpoint');
    const signer = keys.find((key) => isSignedBy(note, key));
    if (!signer)
      return refused(
        403,
        'the checkpoint has no valid signature by the key that this witness has for its log',
      );
    if (oldSize > size) return refused(400, `the old size ${oldSize} is above the checkpoint's size ${size}`);

    const refusal = gated && size > 0 ? await this.pass(gated.gate, checkpoint, note) : null;
    // Anyone can add lines to a note, and they must not reach the journal.
    return refusal ?? { ...request, note: ownSignature(note, signer), checkpoint };
  }

  private async pass(gate: Gate, checkpoint: Checkpoint, note: string): Promise<WitnessAnswer | null> {
    const { origin, size } = checkpoint;
    const waiting = (): number => this.waiting.get(origin) ?? 0;
    if (waiting() >= MAX_WAITING_IN_GATE)
      return tryLater('too many requests wait for this mirror to catch up');
    this.waiting.set(origin, waiting() + 1);
    try {
      const verdict = await gate.admit(checkpoint, note);
      if (verdict === 'checked') return null;
      return verdict === 'behind'
        ? tryLater(`this mirror has not checked the log up to size ${size} yet`)
        : refused(422, 'this mirror does not hold that history, or has halted');
    } finally {
      this.waiting.set(origin, waiting() - 1);
    }
  }
}

function parse(body: string): AddCheckpoint | WitnessAnswer {
  try {
    return parseAddCheckpoint(body);
  } catch (error) {
    if (error instanceof PawlError) return refused(400, error.detail);
    throw error;
  }
}

function isSignedBy(note: string, key: Verifier): boolean {
  try {
    verifyCheckpoint(note, key);
    return true;
  } catch (error) {
    if (error instanceof VerificationError) return false;
    throw error;
  }
}
