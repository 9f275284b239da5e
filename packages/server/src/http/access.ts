import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { requireEnv, type Config } from '@pawl/node';
import { ConfigError, PawlError, type AccessLevel } from '@pawl/protocol';
import { requireLocal } from '../routes/inspector/gate';
import { quoted } from './problem';

const REFUSALS: Partial<Record<AccessLevel, string>> = {
  peer: 'only another node of this cluster may ask',
  'local-read-all':
    'the inspector shows every chain, so it needs the admin token, or a token that reads them all',
};

/** Only digests are kept: they compare in constant time whatever a token's length, and cannot leak one. */
export type ChainTokens = ReadonlyMap<string, ChainGuard>;

interface ChainGuard {
  readonly read?: Buffer;
  readonly submit?: Buffer;
  readonly publicCheckpoints?: boolean;
}

const LOOPBACK_HOST = /^(([a-z0-9-]+\.)*localhost\.?|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;

export function readChainTokens({ chains, follow }: Config): ChainTokens {
  function read(variable: string | null, setting: string): Buffer | undefined {
    if (variable === null) return undefined;
    const token = requireEnv(variable, setting);
    if (/^[ -~]+$/.test(token)) return digestOf(token);
    throw new ConfigError(
      `${setting}: ${variable} must hold printable ASCII, which is all a header can carry`,
    );
  }

  const tokens = new Map<string, ChainGuard>();
  for (const [name, { readTokenEnv, submitTokenEnv, publicCheckpoints }] of Object.entries(chains)) {
    tokens.set(name, {
      read: read(readTokenEnv, `chains.${name}.readTokenEnv`),
      submit: read(submitTokenEnv, `chains.${name}.submitTokenEnv`),
      publicCheckpoints,
    });
  }
  for (const [name, { readTokenEnv }] of Object.entries(follow))
    tokens.set(name, { read: read(readTokenEnv, `follow.${name}.readTokenEnv`) });
  return tokens;
}

export interface AccessRules {
  readonly tokens: ChainTokens;
  readonly adminToken: string;
  readonly cors: readonly string[];
  /** The name under which the node listens on loopback, or null if it listens beyond. */
  readonly loopbackName: string | null;
  /** Whether a live member of the node's cluster has announced this token. */
  readonly isPeer: (token: string) => boolean;
}

/** Decides who may do what. docs/access.md has the rules as a table. */
export class Access {
  private readonly tokens: ChainTokens;
  private readonly admin: Buffer;
  private readonly cors: ReadonlySet<string>;
  private readonly loopbackName: string | null;
  private readonly isPeer: AccessRules['isPeer'];

  constructor({ tokens, adminToken, cors, loopbackName, isPeer }: AccessRules) {
    this.tokens = tokens;
    this.admin = digestOf(adminToken);
    this.cors = new Set(cors);
    this.loopbackName = loopbackName?.toLowerCase() ?? null;
    this.isPeer = isPeer;
  }

  isGuarded(chain: string): boolean {
    return this.tokens.get(chain)?.read !== undefined;
  }

  /** Whether the token will do. Only `require` looks at where a request comes from. */
  allows(headers: IncomingHttpHeaders, level: AccessLevel, chain = ''): boolean {
    const { authorization } = headers;
    const { read, submit, publicCheckpoints = false } = this.tokens.get(chain) ?? {};
    switch (level) {
      case 'public':
      case 'local':
        return true;
      case 'read':
        return !read || bears(authorization, [this.admin, read]);
      case 'read-checkpoints':
        return publicCheckpoints || this.allows(headers, 'read', chain);
      case 'submit':
        return !submit || bears(authorization, [this.admin, submit]);
      case 'read-or-submit':
        return !read || bears(authorization, [this.admin, read, submit ?? read]);
      case 'admin':
        return bears(authorization, [this.admin]);
      case 'local-read-all':
        return [...this.tokens.keys()].every((each) => this.allows(headers, 'read', each));
      case 'peer': {
        const token = tokenIn(authorization);
        return token !== undefined && this.isPeer(token);
      }
    }
  }

  /** Throws unless the request may use a route of this level. */
  require({ method, headers, socket }: IncomingMessage, level: AccessLevel, chain = ''): void {
    if (method === 'POST') this.requireOrigin(headers, level);
    if (level === 'local' || level === 'local-read-all') requireLocal({ socket, headers });
    if (this.allows(headers, level, chain)) return;
    const kind = level === 'read-checkpoints' ? 'read' : level.replaceAll('-', ' ');
    const needed = level === 'admin' ? 'the admin token' : `the ${kind} token of "${chain}"`;
    throw new PawlError(
      'unauthorized',
      REFUSALS[level] ??
        (headers.authorization
          ? `the bearer token is not ${needed}`
          : `send ${needed} as "Authorization: Bearer"`),
    );
  }

  /** Throws if credentials were sent, even empty ones, and they are no token of this node's. */
  refuseUnknownToken({ authorization }: IncomingHttpHeaders): void {
    const known = [...this.tokens.values()].flatMap(({ read, submit }) => [read ?? [], submit ?? []].flat());
    if (authorization !== undefined && !bears(authorization, [this.admin, ...known]))
      throw new PawlError(
        'unauthorized',
        "Authorization must be Bearer with the admin token, or with a chain's",
      );
  }

  /** A page whose DNS name was pointed at 127.0.0.1 counts as same-origin, and only its Host gives it away. */
  refusalOfHost({ headers: { host }, httpVersion }: IncomingMessage): PawlError | undefined {
    if (host === undefined)
      return httpVersion === '1.0' ? undefined : new PawlError('invalid', 'the Host header is missing');
    if (this.loopbackName === null || LOOPBACK_HOST.test(host)) return undefined;
    if (host.toLowerCase().replace(/:\d+$/, '') === this.loopbackName) return undefined;
    return new PawlError(
      'forbidden',
      `this node listens on loopback and refuses the Host ${quoted(host)}; a proxy must send "Host: localhost"`,
    );
  }

  /** CORS alone would only hide the answer: a form's POST is sent without asking first. */
  private requireOrigin({ origin, host }: IncomingHttpHeaders, level: AccessLevel): void {
    if (origin === undefined || this.cors.has(origin) || this.cors.has('*')) return;
    // Beyond loopback nothing vouches for the Host, so a match with it is not enough to submit.
    const isOwnPage = origin === `http://${host}` || origin === `https://${host}`;
    if (isOwnPage && (level !== 'submit' || this.loopbackName !== null)) return;
    throw new PawlError('forbidden', `the origin ${quoted(origin)} is not listed under "cors" in the config`);
  }
}

function digestOf(token: string): Buffer {
  return hash('sha256', token, 'buffer');
}

function tokenIn(authorization = ''): string | undefined {
  return /^Bearer +(.+)$/i.exec(authorization)?.[1];
}

function bears(authorization: string | undefined, accepted: readonly Buffer[]): boolean {
  const token = tokenIn(authorization);
  if (token === undefined) return false;
  const digest = digestOf(token);
  return accepted.filter((each) => timingSafeEqual(each, digest)).length > 0;
}
