// A node's public API as a mirror reads it, and the lies that need no key.
import type { Chain } from '@pawl/node';
import { parseTilePath, type ParametersOf, type RouteName, type Tile } from '@pawl/protocol';
import type { World } from '../world';

type Routes = {
  readonly [Name in RouteName]?: (chain: Chain, values: ParametersOf<Name>) => Promise<unknown>;
};

const asProof = async (hashes: Promise<string[]>): Promise<object> => ({ hashes: await hashes });

const ROUTES: Routes = {
  getChain: (chain) => chain.info(),
  listTxs: async (chain, { from, limit }) => (await chain.frames({ from, limit })).bytes,
  listBatches: (chain, page) => chain.batches(page),
  getBatch: (chain, { number }) => chain.batch(number),
  listBlocks: (chain, page) => chain.blockPageJson(page),
  getBlock: (chain, { number, ...contents }) => chain.blockJson(number, contents),
  getCheckpoint: (chain, options) => chain.checkpoint(options),
  getInclusionProof: (chain, { index, size }) => asProof(chain.inclusionProof(index, size)),
  getConsistencyProof: (chain, { from, to }) => asProof(chain.consistencyProof(from, to)),
  getBlockLogCheckpoint: (chain, options) => chain.blockLogCheckpoint(options),
  getBlockLogConsistencyProof: (chain, { from, to }) => asProof(chain.blockLogConsistencyProof(from, to)),
  getBlockLogTile: (chain, { tile }) => chain.blockLogTile(parseTilePath(`tile/${tile}`) as Tile),
};

/** The body that the server would send. */
export async function answer<Name extends RouteName>(
  chain: Chain,
  name: Name,
  values: ParametersOf<Name>,
): Promise<Buffer> {
  const route: Routes[Name] = ROUTES[name];
  if (!route) throw new Error(`the simulator does not serve ${name}`);
  const body = await route(chain, values);
  if (body instanceof Uint8Array) return Buffer.from(body);
  return Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
}

/** Stands between one mirror and one source. */
export class Liar {
  /** By route, an earlier answer. It may have been to another question. */
  private readonly earlier = new Map<string, Buffer>();

  constructor(
    private readonly world: World,
    private readonly where: string,
  ) {}

  retell(route: string, body: Buffer): Buffer {
    const { world, earlier } = this;
    const { random } = world;
    const [old, where] = [earlier.get(route), `${route} of ${this.where}`];
    if (!old || random.chance(0.3)) earlier.set(route, body);
    if (old && world.strikes('source repeats an old answer', where)) return old;
    if (world.strikes('source changes an answer', where)) return this.changed(body);
    if (world.strikes('source cuts an answer', where)) return this.cut(body);
    if (!world.strikes('source gives nothing', where)) return body;
    return Buffer.from(random.pick(['', '{}', 'null', '{"batches":[],"blocks":[],"hashes":[]}']));
  }

  /** Most often one digit becomes another, so that the answer still parses. */
  private changed(body: Buffer): Buffer {
    const { random } = this.world;
    const digits = [...body.toString('latin1').matchAll(/\d/g)];
    const at =
      digits.length > 0 && random.chance(0.8) ? random.pick(digits).index : random.below(body.length);
    return Buffer.from(body.map((byte, i) => (i === at ? byte ^ 1 : byte)));
  }

  /** At any byte, or by the last item of one of its lists. */
  private cut(body: Buffer): Buffer {
    const { random } = this.world;
    if (random.chance(0.3) || !body.toString('latin1').startsWith('{"'))
      return body.subarray(0, random.below(body.length));
    const lists: unknown[][] = [];
    const parsed: unknown = JSON.parse(body.toString(), (_, value: unknown) => {
      if (Array.isArray(value) && value.length > 0) lists.push(value);
      return value;
    });
    if (lists.length > 0) random.pick(lists).pop();
    return Buffer.from(JSON.stringify(parsed));
  }
}
