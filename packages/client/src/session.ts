import { parseVerifierKey, PawlError, type ChainInfo, type Verifier } from '@pawl/protocol';
import type { ConnectOptions } from './options';
import { Requester, type Query } from './requester';

/** What all calls to one chain share: where it is, and the key it must sign with. */
export class Session {
  readonly name: string;
  readonly path: string;
  readonly requester: Requester;
  #key: Verifier | undefined;

  constructor(options: ConnectOptions, requester = new Requester(options)) {
    this.name = options.chain ?? 'main';
    this.path = `/v1/chains/${encodeURIComponent(this.name)}`;
    this.requester = requester;
    if (options.verifierKey !== undefined) this.#key = parseVerifierKey(options.verifierKey);
  }

  get<T>(route: string, query: Query, signal: AbortSignal | undefined): Promise<T> {
    return this.requester.json<T>({ path: this.path + route, query, signal });
  }

  /** The key that was given, or else the first one that the node reported. */
  async key(signal: AbortSignal | undefined): Promise<Verifier> {
    if (this.#key) return this.#key;
    const { verifierKey } = await this.get<ChainInfo>('', {}, signal);
    if (!verifierKey) throw new PawlError('invalid', `chain ${this.name} is not signed by this node`);
    return (this.#key ??= parseVerifierKey(verifierKey));
  }
}
