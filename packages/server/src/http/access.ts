import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { PawlError, type AccessLevel } from '@pawl/protocol';
import { requireLocal } from '../routes/inspector/gate';
import { quoted } from './problem';
import { digestOf, type Digests, type Tokens } from './tokens';

const REFUSALS: Partial<Record<AccessLevel, string>> = {
  peer: 'only another node of this cluster may ask',
  'local-read-all':
    'the inspector shows every chain, so it needs the admin token, or a token that reads them all',
};

const LOOPBACK_HOST = /^(([a-z0-9-]+\.)*localhost\.?|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;

export interface AccessRules {
  /** A reload changes these two, so they are asked for at each request. */
  tokens(): Tokens;
  cors(): readonly string[];
  readonly adminToken: string;
  /** The name under which the node listens on loopback, or null if it listens beyond. */
  readonly loopbackName: string | null;
  /** Whether a live member of the node's cluster has announced this token. */
  readonly isPeer: (token: string) => boolean;
}

/** Decides who may do what. docs/access.md has the rules as a table. */
export class Access {
  private readonly tokens: AccessRules['tokens'];
  private readonly ownAdmin: Buffer;
  private readonly cors: AccessRules['cors'];
  private readonly loopbackName: string | null;
  private readonly isPeer: AccessRules['isPeer'];

  constructor({ tokens, adminToken, cors, loopbackName, isPeer }: AccessRules) {
    this.tokens = tokens;
    this.ownAdmin = digestOf(adminToken);
    this.cors = cors;
    this.loopbackName = loopbackName?.toLowerCase() ?? null;
    this.isPeer = isPeer;
  }

  isGuarded(chain: string): boolean {
    return this.tokens().chains.get(chain)?.read !== undefined;
  }

  /** Whether the token will do. Only `require` looks at where a request comes from. */
  allows(headers: IncomingHttpHeaders, level: AccessLevel, chain = ''): boolean {
    const { authorization } = headers;
    const { read, submit, publicCheckpoints = false } = this.tokens().chains.get(chain) ?? {};
    switch (level) {
      case 'public':
      case 'local':
        return true;
      case 'read':
        return !read || bears(authorization, [...this.admin, ...read]);
      case 'read-checkpoints':
        return publicCheckpoints || this.allows(headers, 'read', chain);
      case 'submit':
        return !submit || bears(authorization, [...this.admin, ...submit]);
      case 'read-or-submit':
        return !read || bears(authorization, [...this.admin, ...read, ...(submit ?? [])]);
      case 'admin':
        return bears(authorization, this.admin);
      case 'local-read-all':
        return [...this.tokens().chains.keys()].every((each) => this.allows(headers, 'read', each));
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

  /** Says which chains' metrics the caller may have, or throws. */
  requireMetrics(headers: IncomingHttpHeaders): (chain: string) => boolean {
    const { authorization } = headers;
    const { chains, metrics } = this.tokens();
    if (metrics && bears(authorization, metrics)) return () => true;
    const sees = (chain: string): boolean => this.allows(headers, 'read-or-submit', chain);
    // A scraper with a stale token would otherwise go on without the guarded chains, and no alert on them could fire.
    const needsToken =
      metrics !== undefined || (authorization !== undefined && ![...chains.keys()].every(sees));
    const known = [...chains.values()].flatMap(({ read = [], submit = [] }) => [...read, ...submit]);
    if (!needsToken || bears(authorization, [...this.admin, ...known])) return sees;
    throw new PawlError(
      'unauthorized',
      `Authorization must be Bearer with ${metrics ? 'the metrics token, ' : ''}the admin token, or with a chain's`,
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

  private get admin(): Digests {
    return [this.ownAdmin, ...(this.tokens().admin ?? [])];
  }

  /** CORS alone would only hide the answer: a form's POST is sent without asking first. */
  private requireOrigin({ origin, host }: IncomingHttpHeaders, level: AccessLevel): void {
    if (origin === undefined || this.cors().includes(origin) || this.cors().includes('*')) return;
    // Beyond loopback nothing vouches for the Host, so a match with it is not enough to submit.
    const isOwnPage = origin === `http://${host}` || origin === `https://${host}`;
    if (isOwnPage && (level !== 'submit' || this.loopbackName !== null)) return;
    throw new PawlError('forbidden', `the origin ${quoted(origin)} is not listed under "cors" in the config`);
  }
}

function tokenIn(authorization = ''): string | undefined {
  return /^Bearer +(.+)$/i.exec(authorization)?.[1];
}

function bears(authorization: string | undefined, accepted: Digests): boolean {
  const token = tokenIn(authorization);
  if (token === undefined) return false;
  const digest = digestOf(token);
  return accepted.filter((each) => timingSafeEqual(each, digest)).length > 0;
}
