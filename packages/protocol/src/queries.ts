// The types of an app's queries, as a caller sees them. `App` is `typeof app`.
import type { Json } from './json';

type QueriesOf<App> = App extends { readonly queries?: infer Queries } ? NonNullable<Queries> : unknown;
type QueryOf<App, Name> = Name extends keyof QueriesOf<App> ? QueriesOf<App>[Name] : unknown;

/** Any text, unless the app's queries are known. */
export type QueryName<App> = unknown extends QueriesOf<App> ? string : keyof QueriesOf<App> & string;

/** Anything, unless the query gives its argument a type. */
export type QueryArgs<App, Name> =
  QueryOf<App, Name> extends (args: infer Args, ...rest: never[]) => unknown
    ? [Args] extends [never]
      ? unknown
      : Args
    : unknown;

export type QueryResult<App, Name> =
  QueryOf<App, Name> extends (...args: never[]) => infer Result
    ? unknown extends Result
      ? Json
      : AsJson<Awaited<Result>>
    : Json;

type AsJson<Value> = Value extends undefined ? null : Value;

/** `args` may be left out if `{}` would do, since that is what the query then gets. */
export type QueryArguments<App, Name, Rest extends unknown[] = []> =
  object extends QueryArgs<App, Name>
    ? [args?: QueryArgs<App, Name>, ...Rest]
    : [args: QueryArgs<App, Name>, ...Rest];
