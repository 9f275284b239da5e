// The shape of a row in the table of routes. A row names its schemas, so that a client need not load them.
import type { BODY_SCHEMAS, PARAMETER_KINDS } from './schemas/api';

export const JSON_TYPE = 'application/json';
export const NDJSON_TYPE = 'application/x-ndjson';
export const BYTES_TYPE = 'application/octet-stream';
export const TEXT_TYPE = 'text/plain; charset=utf-8';
export const EVENT_STREAM_TYPE = 'text/event-stream';

/**
 * Whose token a route asks for. The admin's opens them all, and a chain without the token in question is open.
 * `read-checkpoints` is `read`, unless the chain has `publicCheckpoints`.
 * Outside the public API, `peer` is another node of the cluster, and `local` a caller on this machine.
 * `local-read-all` also needs a token that reads every chain: the journal interleaves them, so none is shown alone.
 */
export type AccessLevel =
  | 'public'
  | 'read'
  | 'read-checkpoints'
  | 'submit'
  | 'read-or-submit'
  | 'admin'
  | 'peer'
  | 'local'
  | 'local-read-all';

type Bodies = typeof BODY_SCHEMAS;
type Kinds = typeof PARAMETER_KINDS;

/** By media type: a schema, or in words what is not JSON. */
export type Content = Readonly<Record<string, { readonly schema: keyof Bodies } | string>>;

/** A value in a route's path, or else in its query. */
export interface Parameter<Kind extends keyof Kinds = keyof Kinds, Required extends boolean = boolean> {
  readonly kind: Kind;
  readonly description: string;
  readonly required: Required;
}

export type ParameterSet = Readonly<Record<string, Parameter>>;

export interface RouteSpec {
  readonly method: 'GET' | 'POST';
  /** `{chain}` names a chain, other `{names}` are among `parameters`, and a final `{name*}` takes slashes too. */
  readonly path: string;
  /** A `public` route tells only of the chains that its caller may see. */
  readonly access: AccessLevel;
  readonly summary: string;
  readonly parameters?: ParameterSet;
  readonly body?: Content;
  /** The first type is the usual one. */
  readonly answer: Content;
  /** For a GET whose answer can run to megabytes: it waits its turn, and is refused while too many lie unread. */
  readonly large?: true;
  /** For a command to the very node that is asked: a member of a cluster does not send it to its leader. */
  readonly ownNode?: true;
}

export type ValueOf<P extends Parameter> = Kinds[P['kind']]['schema']['Type'];

export type ValuesOf<P> = P extends ParameterSet
  ? { readonly [Name in keyof P as P[Name]['required'] extends true ? Name : never]: ValueOf<P[Name]> } & {
      readonly [Name in keyof P]?: ValueOf<P[Name]>;
    }
  : object;

export type JsonOf<C> = C extends { [JSON_TYPE]: { schema: infer Name extends keyof Bodies } }
  ? Bodies[Name]['Type']
  : never;

type Where = Pick<RouteSpec, 'method' | 'path' | 'access'>;
type Row = <const Rest extends Omit<RouteSpec, keyof Where>>(
  path: string,
  access: AccessLevel,
  rest: Rest,
) => Where & Rest;

export const get: Row = (path, access, rest) => ({ method: 'GET', path, access, ...rest });
export const post: Row = (path, access, rest) => ({ method: 'POST', path, access, ...rest });

export function json<Name extends keyof Bodies>(schema: Name): { [JSON_TYPE]: { schema: Name } } {
  return { [JSON_TYPE]: { schema } };
}

export function required<Kind extends keyof Kinds>(kind: Kind, description: string): Parameter<Kind, true> {
  return { kind, description, required: true };
}

export function optional<Kind extends keyof Kinds>(kind: Kind, description: string): Parameter<Kind, false> {
  return { kind, description, required: false };
}
