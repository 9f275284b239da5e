import { CATALOG, definitionOf, sequencer, type Audited } from '@pawl/actors';
import type { View } from '@pawl/journal';
import { mustHold, parseVerifierKey, type Verifier } from '@pawl/protocol';
import type { ReplayStep } from '@pawl/runtime';

/** Holds each event against its own bytes, the chain's key and the events before it, by its actor's own rules. */
export class Auditor {
  private readonly verifiers = new Map<string, Verifier>();

  constructor(private readonly view: View) {}

  checkEvent(step: ReplayStep): void {
    definitionOf(step.entry.actor).audit?.event?.(step.entry.event, this.chainAt(step));
  }

  checkContents(step: ReplayStep): Promise<void> | null | undefined {
    return definitionOf(step.entry.actor).audit?.contents?.(step.entry.event, this.chainAt(step));
  }

  private chainAt({ before, entry: { stream: chain } }: ReplayStep): Audited {
    const verifier = (): Verifier => {
      const { identity } = before.of(sequencer, chain);
      mustHold(identity !== null, 'its chain was never created');
      const key = this.verifiers.get(chain) ?? parseVerifierKey(identity.verifierKey);
      this.verifiers.set(chain, key);
      return key;
    };
    return { catalog: CATALOG, view: this.view, chain, before, verifier };
  }
}
