import type { Policy, WitnessStanding } from '@pawl/protocol';
import type { Logger } from '@pawl/runtime';
import type { LogName } from './events';
import type { Lane } from './lanes';

/** How each of a chain's witnesses is doing, for status and for the log. */
export class Standings {
  private readonly lanes: Readonly<Record<LogName, Map<string, Lane>>> = {
    txs: new Map(),
    blocks: new Map(),
  };

  constructor(
    private readonly chain: string,
    private readonly policy: Policy,
    private readonly logger: Logger,
  ) {}

  /** Only the start and the end of a trouble are logged, since the witness chooses the words in between. */
  note(lane: Lane): void {
    const { name } = lane.witness;
    const before = this.of(name).trouble;
    this.lanes[lane.log].set(name, lane);
    const { trouble } = this.of(name);
    const about = { chain: this.chain, witness: name };
    if (before === null && trouble !== null)
      this.logger.warn('A witness does not cosign', { ...about, trouble });
    if (before !== null && trouble === null) this.logger.info('A witness cosigns again', about);
  }

  all(): WitnessStanding[] {
    return this.policy.witnesses.filter(({ supported }) => supported).map(({ name }) => this.of(name));
  }

  trouble(): string | null {
    const troubles = this.all().flatMap(({ name, trouble }) =>
      trouble === null ? [] : `witness ${name}: ${trouble}`,
    );
    return troubles.join('; ') || null;
  }

  private of(name: string): WitnessStanding {
    const [txs, blocks] = [this.lanes.txs.get(name), this.lanes.blocks.get(name)];
    const trouble = txs?.trouble ?? blocks?.trouble ?? null;
    return { name, txs: txs?.cosigned ?? null, blocks: blocks?.cosigned ?? null, trouble };
  }
}
