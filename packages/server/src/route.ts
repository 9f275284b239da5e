import type * as Schema from '@effect/schema/Schema';
import type { AccessLevel } from './access';
import type { Call } from './call';
import type { ParameterSet, ValuesOf } from './parameters';

export const JSON_TYPE = 'application/json';
export const BYTES = 'application/octet-stream';
export const TEXT = 'text/plain; charset=utf-8';

/** By media type: a schema, or in words what is not JSON. */
export type Content = Readonly<Record<string, Schema.Schema.Any | string>>;

/** One row of the route table, from which the router, the access checks and OpenAPI are all made. */
export interface Route<P extends ParameterSet = ParameterSet> {
  /** Its `operationId`. */
  readonly name: string;
  readonly summary: string;
  readonly method: 'GET' | 'POST';
  /** `{chain}` is looked up, other `{names}` are among `parameters`, and a final `{name*}` takes slashes too. */
  readonly path: string;
  /** A `public` route that tells of chains must ask `call.may` for each. */
  readonly access: AccessLevel;
  /** Those that the path does not name are in the query. */
  readonly parameters?: P;
  /** What a POST takes. Nothing is read until the handler asks, as with `call.json()`. */
  readonly body?: Content;
  /** The first type is the one sent, unless the handler sets another. Empty for 204. */
  readonly answer: Content;
  /** For a GET whose answer can run to megabytes: it waits its turn, and is refused while too many lie unread. */
  readonly large?: true;
  /** Returns a string, bytes or a `Readable` to send as it is, an object to send as JSON, or nothing. */
  handle(call: Call, parameters: ValuesOf<P>): unknown;
}

/** Only infers the types of the parameters. */
export function route<P extends ParameterSet>(definition: Route<P>): Route {
  return definition;
}

export function json(schema: Schema.Schema.Any): Content {
  return { [JSON_TYPE]: schema };
}
