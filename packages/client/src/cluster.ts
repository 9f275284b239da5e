import { PawlError } from '@pawl/protocol';

/** Knows which node to ask next. The token goes only to a URL that was given, or to the leader one of them names. */
export class Cluster {
  readonly #given: readonly string[];
  #position = 0;
  #leader: string | undefined;

  constructor(urls: string | readonly string[]) {
    this.#given = [urls].flat().map(parseBase);
    if (this.#given.length === 0) throw new PawlError('invalid', 'url must name at least one node');
  }

  get size(): number {
    return this.#given.length;
  }

  get current(): string {
    return this.#leader ?? (this.#given[this.#position] as string);
  }

  /** Moves on, unless a concurrent request that failed there has done so already. */
  failed(base: string): void {
    if (base !== this.current) return;
    if (base === this.#given[this.#position]) this.#position = (this.#position + 1) % this.size;
    this.#leader = undefined;
  }

  /** Takes the leader from a redirect of `path`, and gives its URL. */
  redirected(base: string, path: string, location: string): string {
    if (!this.#given.includes(base)) throw new PawlError('unavailable', `${base} no longer leads`);
    const [route = ''] = path.split('?');
    const target = URL.canParse(location, base) ? new URL(location, base) : undefined;
    if (!target?.pathname.endsWith(route))
      throw new PawlError('invalid', `${base} redirects to ${location}, which is not a Pawl node`);
    const leader = parseBase(target.origin + target.pathname.slice(0, -route.length));
    if (base.startsWith('https:') && !leader.startsWith('https:') && !this.#given.includes(leader))
      throw new PawlError('forbidden', `${base} redirects to ${leader}, which does not use TLS`);
    this.#leader = leader;
    return leader;
  }
}

function parseBase(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new PawlError(
      'invalid',
      `a node's URL looks like http://127.0.0.1:7340, not ${JSON.stringify(text)}`,
    );
  if (url.username || url.password || url.search)
    throw new PawlError('invalid', "a node's URL has no credentials and no query; pass a token instead");
  return url.origin + url.pathname.replace(/\/+$/, '');
}
