import { mustHold, parseVerifierKey, PawlError, ROUTES, targetOf } from '@pawl/protocol';
import type { AnswerOf, ParametersOf, Policy, RouteName, Verifier } from '@pawl/protocol';
import type { SignedLog } from './logs';
import type { ConnectOptions } from './options';
import { Requester, type Call } from './requester';
import { chainKeyIn, DEFAULT_CHAIN, isKeyOf, readPolicy } from './trust';
import { WitnessedLog } from './witnessed-log';

/** What all calls to one chain share: where it is, the key it must sign with, and who must cosign. */
export class Session {
  readonly name: string;
  readonly requester: Requester;
  readonly policy: Policy | undefined;
  readonly #witnessed = new Map<SignedLog, WitnessedLog>();
  #key: Verifier | undefined;

  constructor(options: ConnectOptions, requester = new Requester(options)) {
    this.name = options.chain ?? DEFAULT_CHAIN;
    this.requester = requester;
    this.policy = readPolicy(options.policy);
    this.#key = chainKeyIn(this.policy, options.verifierKey, this.name);
  }

  /** The parameter that asks a node for cosignatures. The policy `quorum none` needs none. */
  get cosigned(): { readonly witnessed?: true } {
    return this.policy?.quorum ? { witnessed: true } : {};
  }

  witnessed(log: SignedLog): WitnessedLog {
    const witnessed = this.#witnessed.get(log) ?? new WitnessedLog(this, log);
    this.#witnessed.set(log, witnessed);
    return witnessed;
  }

  /** A call to a route of the table. */
  call<Name extends RouteName>(
    name: Name,
    values: ParametersOf<Name>,
    signal: AbortSignal | undefined,
  ): Call {
    return { ...targetOf(name, values, this.name), admin: ROUTES[name].access === 'admin', signal };
  }

  /** The answer is only the node's word, in whatever shape it sent. */
  get<Name extends RouteName>(
    name: Name,
    values: ParametersOf<Name>,
    signal: AbortSignal | undefined,
  ): Promise<AnswerOf<Name>> {
    return this.requester.json(this.call(name, values, signal));
  }

  /** The key that was given, or else the first one that the node reported. */
  async key(signal: AbortSignal | undefined): Promise<Verifier> {
    if (this.#key) return this.#key;
    const { verifierKey } = await this.get('getChain', {}, signal);
    if (!verifierKey) throw new PawlError('invalid', `chain ${this.name} is not signed by this node`);
    const key = parseVerifierKey(verifierKey);
    // Witnesses cosign many logs, and a node must not pass off another of those as this chain.
    mustHold(
      !this.policy || isKeyOf(this.name, key),
      `the node sent the key of ${key.origin} for the chain ${this.name}`,
    );
    return (this.#key ??= key);
  }
}
