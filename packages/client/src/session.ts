import { parseVerifierKey, PawlError, ROUTES, targetOf } from '@pawl/protocol';
import type { AnswerOf, ParametersOf, RouteName, Verifier } from '@pawl/protocol';
import type { ConnectOptions } from './options';
import { Requester, type Call } from './requester';

/** What all calls to one chain share: where it is, and the key it must sign with. */
export class Session {
  readonly name: string;
  readonly requester: Requester;
  #key: Verifier | undefined;

  constructor(options: ConnectOptions, requester = new Requester(options)) {
    this.name = options.chain ?? 'main';
    this.requester = requester;
    if (options.verifierKey !== undefined) this.#key = parseVerifierKey(options.verifierKey);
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
    return (this.#key ??= parseVerifierKey(verifierKey));
  }
}
