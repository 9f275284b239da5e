import { batchMaker, blockLog, blockProducer, enteredTo, STORED_LOGS, type LogName } from '@pawl/actors';
import type { Node } from '@pawl/node';
import { checkEvidence, parseVerifierKey, rootAt, type Checkpoint, type Evidence } from '@pawl/protocol';
import { ORIGIN } from '../configs';
import { describe } from '../world';
import type { NodeHost, Parties } from './host';
import { MIRRORS, WEAKEST } from './plan';

/** What one disk has of one chain. A mirror has checked all of it. */
interface Held {
  txs: number;
  blocks: number;
  /** So many blocks are finalized without a quorum: block 0, or all that a mirror had checked when it took over. */
  unwitnessed: number;
  /** By number. A commit that a node did not live to hear of may leave a gap. */
  readonly hashes: Map<number, string>;
}

interface Finalized {
  readonly number: number;
  readonly hash: string;
}

/** Follows every commit of every node, and each cosignature and piece of evidence. */
export class Checker {
  events = 0;
  /** By chain, each block that an operator has named as its finalized head. */
  readonly finalized = new Map<string, Map<number, string>>();
  private readonly held = new Map<string, Held>();
  /** By witness. */
  private readonly cosigned = new Map<string, Checkpoint[]>();

  constructor(private readonly parties: Parties) {}

  watch(host: NodeHost, node: Node): void {
    const { world, plan } = this.parties;
    for (const chain of plan.chains) this.look(host, node, chain);
    node.log.subscribe(({ stream, event, offset }) => {
      this.events++;
      world.note(host.name, `${offset} ${stream} ${event.type} ${extentOf(event)}`);
      if (offset > host.disk.syncedOffset)
        world.fail('Acknowledged means durable', `${host.name} shows event ${offset}, which is not synced`);
      if (event.type === 'SegmentArchived' && !host.sequences) world.reach('mirror pruned');
      if (event.type === 'BlockCopied') world.reach('copied without the app');
      if (!plan.chains.includes(stream)) return;
      if (event.type === 'BlockSealed') {
        const { number, hash } = (event as unknown as { block: Finalized }).block;
        this.heldBy(host.name, stream).hashes.set(number, hash);
      }
      this.look(host, node, stream);
    });
  }

  onCosigned({ name }: NodeHost, head: Checkpoint): void {
    const { chain, kind } = logOf(head);
    const held = this.heldBy(name, chain)[kind];
    if (head.size > held)
      this.parties.world.fail(
        'Finalized means held and checked',
        `${name} cosigns size ${head.size} of ${head.origin}, and holds ${held}`,
      );
    this.cosigned.set(name, [...(this.cosigned.get(name) ?? []), head]);
  }

  onEvidence({ name }: NodeHost, chain: string, evidence: Evidence): void {
    const { world, plan, cheat } = this.parties;
    const isOfEveryChain = plan.cheat === 'fork' || plan.cheat === 'state root';
    if (!cheat.hasBegun || plan.cheat === 'withheld data' || (chain !== 'main' && !isOfEveryChain))
      return world.fail('The honest are not accused', `${name} halts "${chain}": ${evidence.finding}`);
    try {
      checkEvidence(JSON.parse(JSON.stringify(evidence)) as Evidence, parseVerifierKey(plan.keyOf(chain)));
    } catch (error) {
      world.fail('A cheat is caught', `the evidence of ${name} does not hold: ${describe(error)}`);
    }
  }

  /** Each checkpoint that a witness has cosigned must be of the one history that its node holds. */
  async requireOneHistory({ name }: NodeHost, { log }: Node): Promise<void> {
    for (const head of this.cosigned.get(name) ?? []) {
      const { chain, kind } = logOf(head);
      const root = await log.read((view) => rootAt(head.size, STORED_LOGS[kind].tileReader(view, chain)));
      if (root !== head.root)
        this.parties.world.fail(
          'One order',
          `${name} has cosigned another history of ${head.origin}, at size ${head.size}`,
        );
    }
  }

  private heldBy(name: string, chain: string): Held {
    const key = `${name} ${chain}`;
    if (!this.held.has(key)) this.held.set(key, { txs: 0, blocks: 0, unwitnessed: 1, hashes: new Map() });
    return this.held.get(key) as Held;
  }

  private look(host: NodeHost, node: Node, chain: string): void {
    const { world, cheat } = this.parties;
    const { durable } = node.log;
    const held = this.heldBy(host.name, chain);
    const now = { txs: durable.of(batchMaker, chain).frontier.size, blocks: enteredTo(durable, chain) };
    if (now.txs < held.txs || now.blocks < held.blocks)
      world.fail('Acknowledged means durable', `${host.name} has lost some of "${chain}"`);
    Object.assign(held, now);
    const [{ latest }, { newestRoot }] = [durable.of(blockProducer, chain), durable.of(blockLog, chain)];
    if (latest) held.hashes.set(latest.number, latest.hash);
    if (!host.sequences || !latest) return;
    if (newestRoot) cheat.onRootSigned(chain, newestRoot);
    const head = node.chain(chain).headsNow().localFinalized;
    if (node.chainsToTakeOver.includes(chain)) held.unwitnessed = Math.max(1, held.blocks);
    else if (head && head.number >= held.unwitnessed)
      this.onFinalized(chain, head, node.chain(chain).progress().finalized);
  }

  private onFinalized(chain: string, { number, hash }: Finalized, txs: number): void {
    const { world, plan, cheat } = this.parties;
    const known = this.finalized.get(chain) ?? new Map<number, string>();
    const name = `block ${number} of "${chain}"`;
    if (chain === 'main' && (txs > cheat.first.index || number >= cheat.first.block))
      world.fail('A cheat is caught', `${name} is finalized, after the operator has cheated: ${plan.cheat}`);
    if (known.get(number) === hash) return;
    if (known.has(number)) world.fail('One order', `${name} is finalized with two hashes`);
    this.finalized.set(chain, known.set(number, hash));
    const holders = MIRRORS.filter((mirror) => {
      const held = this.heldBy(mirror, chain);
      const isHeld = held.blocks > number && held.txs >= txs && (held.hashes.get(number) ?? hash) === hash;
      return isHeld || (plan.isBlind && mirror === WEAKEST);
    });
    if (holders.length === 2) world.reach('finalized by two mirrors alone');
    if (holders.length < 2)
      world.fail('Finalized means held and checked', `${name} is finalized, and held by [${holders.join()}]`);
  }
}

function logOf({ origin }: Checkpoint): { chain: string; kind: LogName } {
  const [chain = '', suffix] = origin.slice(`${ORIGIN}/`.length).split('/');
  return { chain, kind: suffix ? 'blocks' : 'txs' };
}

/** For the trace. */
function extentOf(event: object): string {
  const { start, end, size, number, block, batch } = event as Record<string, unknown>;
  const header = (typeof block === 'object' ? block : batch) as Finalized | undefined;
  return header
    ? `${header.number} ${header.hash.slice(0, 8)}`
    : [start, end, size, number].filter((each) => each !== undefined).join(' ');
}
