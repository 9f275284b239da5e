import type { TreeRunner } from '@pawl/actors';
import type { AppContext } from '@pawl/app-host';
import { exportBackup, importBackup } from '@pawl/journal';
import { checkEvidence, parseVerifierKey } from '@pawl/protocol';
import type { Params } from '../app';
import type { AppProcess } from '../app-processes';
import { NodeHost, type Parties } from './host';
import { MIRRORS, OPERATOR } from './plan';

export const TWIN = 'twin';
/** The body of a transaction that the operator cheats at has this in it. */
const VICTIM = '"victim"';

/** What a dishonest operator does to the chain `main`. Its node is the real one, and holds the real key. */
export class Cheat {
  hasBegun = false;
  /** The first transaction, and the first block, that must never be finalized. */
  readonly first = { index: Infinity, block: Infinity };
  private readonly falseRoots = new Set<string>();
  private readonly hides: 'listTxs' | 'listBlocks';
  private twin: NodeHost | null = null;

  constructor(private readonly parties: Parties) {
    this.hides = parties.world.random.pick(['listTxs', 'listBlocks']);
  }

  private get kind(): Parties['plan']['cheat'] {
    return this.hasBegun ? this.parties.plan.cheat : null;
  }

  /** A fork is a second node with the same key, on a backup of the first. */
  async begin(): Promise<void> {
    const { parties } = this;
    const { world, plan, hosts } = parties;
    const operator = parties.named(OPERATOR);
    while (plan.cheat === 'fork' && !this.twin) {
      const twin = new NodeHost(TWIN, operator.config, parties);
      const pieces = await Promise.race([backUp(operator), world.scheduler.sleep(500)]);
      if (!pieces) {
        await world.scheduler.sleep(50);
        continue;
      }
      await twin.disk.restore((storage) => importBackup(toStream(pieces), storage));
      hosts.push((this.twin = twin));
      twin.start();
    }
    world.note(OPERATOR, `begins to cheat: ${plan.cheat}`);
    this.hasBegun = true;
  }

  /** Whether it has signed what it should not have. */
  get isDone(): boolean {
    return this.kind === 'fork' || this.first.index < Infinity || this.first.block < Infinity;
  }

  /** The node that answers at the operator's URL. In the storm, each mirror is shown one history. */
  faceFor(mirror: string): NodeHost {
    const { world } = this.parties;
    const seesTwin = world.stormy ? mirror === MIRRORS[0] : world.random.chance(0.5);
    return this.twin && seesTwin ? this.twin : this.parties.named(OPERATOR);
  }

  /** Runs in the operator's app, where an honest one returns null. */
  falsify(index: number, ctx: AppContext<Params>, process: AppProcess): unknown {
    const { kind, first } = this;
    if (kind === 'fork' || kind === 'state root') return null;
    first.index = Math.min(first.index, index);
    if (kind === 'diff') ctx.set('stolen', index);
    if (kind === 'timeout') return process.use({ time: Infinity, memory: 0 });
    return kind === 'receipt' ? 'another output' : null;
  }

  falsifyRoots(trees: TreeRunner): TreeRunner {
    const run: TreeRunner['run'] = async (job) => {
      const root = await trees.run(job);
      if (this.kind !== 'state root') return root;
      const other = [...root].reverse().join('');
      this.falseRoots.add(other);
      return other;
    };
    return { ...trees, run };
  }

  onRootSigned(chain: string, { block, root }: { block: number; root: string }): void {
    if (chain === 'main' && this.falseRoots.has(root)) this.first.block = Math.min(this.first.block, block);
  }

  /** Either the victim's body, or the receipts and the diff of its block. */
  withholds(chain: string, route: string, body: Buffer): boolean {
    if (this.kind !== 'withheld data' || chain !== 'main' || route !== this.hides) return false;
    return body.includes(route === 'listTxs' ? VICTIM : `"index":${this.first.index},`);
  }

  /** Whether this mirror has done all that it can about the cheat. */
  isNoticedBy({ name, node, evidence }: NodeHost): boolean {
    const { kind } = this;
    const { plan } = this.parties;
    const statuses = node?.status(0).chains.flatMap(({ mirror }) => mirror ?? []) ?? [];
    if (kind === 'withheld data')
      return statuses.some(({ sources }) => sources.some(({ trouble }) => trouble));
    if (kind !== 'fork' && kind !== 'state root') {
      // A block may leave a doubt, as when one of its transactions ends the app's process.
      if (!plan.executes(name) || statuses.some(({ waiting }) => waiting?.includes('proves nothing')))
        return true;
    }
    const proofs = evidence.map(
      (each) => checkEvidence(each.evidence, parseVerifierKey(plan.keyOf(each.chain))).isProof,
    );
    return statuses.some(({ halted }) => halted) && proofs.includes(kind === 'fork');
  }
}

/** Nothing if the node is away, or meets a fault. */
async function backUp({ node }: NodeHost): Promise<Uint8Array[] | undefined> {
  const reading = node?.log.read(async (view) => {
    const pieces: Uint8Array[] = [];
    for await (const piece of exportBackup(view)) pieces.push(piece);
    return pieces;
  });
  return reading?.catch(() => undefined);
}

async function* toStream(pieces: readonly Uint8Array[]): AsyncGenerator<Uint8Array, void> {
  yield* pieces;
}
