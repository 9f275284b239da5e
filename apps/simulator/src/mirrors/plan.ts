import { parseConfig, type Config } from '@pawl/node';
import { parsePolicy, verifierKeyOf, witnessKeyOf, type Signer } from '@pawl/protocol';
import { ORIGIN } from '../configs';
import type { Random } from '../random';
import { rememberingSigner, signerOf } from '../signer';
import { CHEATS } from './faults';

export const OPERATOR = 'op';
export const MIRRORS = ['m1', 'm2', 'm3'] as const;
/** The one mirror that may lack the app, or sign blindly. So every quorum has a mirror that checks all. */
export const WEAKEST = 'm3';

export const urlOf = (name: string): string => `http://${name}.invalid`;
export const nameIn = (url: string): string => new URL(url).hostname.replace('.invalid', '');

export const WITNESS_SIGNERS = new Map<string, Signer>(MIRRORS.map((name, at) => [name, signerOf(10 + at)]));
export const witnessName = (name: string): string => `witness.test/${name}`;
const POLICY = parsePolicy(
  [...WITNESS_SIGNERS]
    .map(
      ([name, key]) => `witness ${name} ${witnessKeyOf(witnessName(name), key.publicKey)} ${urlOf(name)}\n`,
    )
    .join('') + `group two 2 ${MIRRORS.join(' ')}\nquorum two\n`,
);
const WITNESSES = { policy: 'policy' };
const LEAST_GAS = 10;

/** What a seed decides before its run begins, and the configs that follow from it. Every limit is tiny. */
export class Plan {
  readonly signer = rememberingSigner();
  readonly chains: readonly string[];
  readonly cheat: (typeof CHEATS)[number] | null;
  /** The mirror that takes over, if the operator loses its disk. */
  heir: string | null;
  readonly upgrades: boolean;
  readonly isBlind: boolean;
  private readonly allExecute: boolean;
  private readonly hasRoots: boolean;

  constructor(private readonly random: Random) {
    const story = random.pick(['honest', 'honest', 'honest', 'take-over', 'cheat', 'cheat']);
    this.cheat = story === 'cheat' ? random.pick(CHEATS) : null;
    this.heir = story === 'take-over' ? random.pick([...MIRRORS, WEAKEST]) : null;
    this.chains = random.pick([['main'], ['main', 'side']]);
    this.upgrades = random.chance(0.3);
    this.allExecute = random.chance(0.5);
    this.hasRoots = this.cheat === 'state root' || random.chance(0.5);
    // Two quorums could have only that witness in common.
    this.isBlind = this.cheat !== 'fork' && !this.heir && random.chance(0.15);
  }

  keyOf(chain: string): string {
    return verifierKeyOf(`${ORIGIN}/${chain}`, this.signer.publicKey);
  }

  executes(mirror: string): boolean {
    return this.allExecute || mirror !== WEAKEST;
  }

  /** A mirror that takes over may stay a witness, under its name. */
  operator(version: number, witness?: string): Config {
    const { random } = this;
    const chain = (name: string): object => ({
      ...this.app(name, version),
      batch: { maxTxs: random.between(2, 8), maxDelayMs: random.pick([0, 100]) },
      block: {
        maxTxs: random.between(2, 8),
        maxGas: random.pick([LEAST_GAS, 40]),
        timeMs: random.pick([0, 100, 300]),
      },
      ...(this.hasRoots && { stateRoots: { everyMs: random.pick([0, 300]) } }),
      witnesses: WITNESSES,
      settlement: { kind: 'quorum' },
    });
    const logs = this.chains.map((name) => this.keyOf(name));
    return this.parse(chain, {
      origin: ORIGIN,
      ...(witness && { witness: { name: witnessName(witness), logs } }),
    });
  }

  /** With every version of the app up to this one. */
  mirror(name: string, version: number): Config {
    const { random, heir } = this;
    const others = MIRRORS.filter((other) => other !== name);
    const peers = others.filter((other) => name === heir || other === heir || random.chance(0.25));
    const url = (random.chance(0.7) ? [OPERATOR, ...peers] : [...peers, OPERATOR]).map(urlOf);
    const executes = this.executes(name);
    const chain = (chain: string): object => ({
      ...(executes && this.app(chain, version)),
      block: { maxGas: LEAST_GAS },
      ...(random.chance(0.3) && { witnesses: WITNESSES }),
      mirror: {
        url,
        verifierKey: this.keyOf(chain),
        pollMs: random.pick([400, 1000, 2000]),
        earlierApps: executes && version > 1 ? [this.app(chain, 1)] : [],
      },
    });
    return this.parse(chain, { witness: { name: witnessName(name) } });
  }

  /** An app's file is named by its version. The inbox of `main` reads the last chain, which may be its own. */
  private app(chain: string, version: number): object {
    const inbox = chain === 'main' ? [{ chain: this.chains.at(-1), topic: 'added' }] : [];
    return { app: String(version), params: { step: version }, inbox };
  }

  private parse(chain: (name: string) => object, rest: object): Config {
    const archive = (): object => this.random.pick([{}, { keepBytes: 0, segmentBytes: 6000 }]);
    const chains = Object.fromEntries(
      this.chains.map((name) => [name, { ...chain(name), archive: archive() }]),
    );
    return parseConfig({ chains, ...rest }, '/', 'the simulated config', () => POLICY);
  }
}
