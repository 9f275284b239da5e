import type { Readable } from 'node:stream';
import type { AnswerOf, ParametersOf, RouteName, RouteSpec } from '@pawl/protocol';
import type { Call } from './call';

/** A string, bytes or a stream is sent as it is, and an object as JSON. A handler that has answered gives nothing. */
type Sent<Name extends RouteName> =
  (Name extends 'rpc' ? object : AnswerOf<Name>) | string | Uint8Array | Readable | undefined;

/** Nothing of a request's body is read until its handler asks, as with `call.json()`. */
export type Handlers = {
  readonly [Name in RouteName]: (
    call: Call,
    parameters: ParametersOf<Name>,
  ) => Sent<Name> | Promise<Sent<Name>>;
};

/** A row of the table, with what serves it. */
export interface Route extends RouteSpec {
  readonly name: string;
  readonly handle: (call: Call, parameters: never) => unknown;
}
