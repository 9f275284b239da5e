import * as ParseResult from '@effect/schema/ParseResult';
import * as Schema from '@effect/schema/Schema';
import { closest } from 'fastest-levenshtein';

/** Reads one value of the config. A key that is absent, or has nothing after its colon, reads as undefined. */
export type Field<T> = Schema.Schema<T, unknown>;

/** `read` gives undefined for a value that it does not take. With no `fallback` the key is required. */
export function field<T>(expected: string, read: (value: unknown) => T | undefined, fallback?: T): Field<T> {
  return Schema.transformOrFail(Schema.Unknown, Schema.Unknown as Schema.Schema<T>, {
    encode: ParseResult.succeed,
    decode(value, _, ast) {
      const absent = value === undefined || value === null;
      const result = absent ? fallback : read(value);
      if (result !== undefined) return ParseResult.succeed(result);
      return ParseResult.fail(
        new ParseResult.Type(ast, value, `${absent ? 'is missing, and ' : ''}must be ${expected}`),
      );
    },
  });
}

export function integer<T extends number | null = number>(
  min: number,
  max: number,
  fallback?: T,
): Field<number | T> {
  const expected = `a whole number ${max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`}`;
  const read = (value: unknown): number | undefined => {
    const number = typeof value === 'string' && /^\d+$/.test(value.trim()) ? Number(value) : value;
    return typeof number === 'number' && Number.isInteger(number) && number >= min && number <= max
      ? number
      : undefined;
  };
  return field<number | T>(expected, read, fallback);
}

export function text<T extends string | null = string>(
  expected: string,
  valid: (value: string) => boolean,
  fallback?: T,
): Field<string | T> {
  return field<string | T>(
    expected,
    (value) => (typeof value === 'string' && valid(value) ? value : undefined),
    fallback,
  );
}

export function oneOf<const T extends string>(choices: readonly T[], fallback: T): Field<T> {
  return field(
    `one of ${choices.join(', ')}`,
    (value) => choices.find((choice) => choice === value),
    fallback,
  );
}

export function flag(fallback: boolean): Field<boolean> {
  const read = (value: unknown): boolean | undefined =>
    [true, false].find((each) => each === value || String(each) === value);
  return field('true or false', read, fallback);
}

export function list<T>(item: Field<T>): Field<readonly T[]> {
  const items = field<readonly unknown[]>(
    'a list',
    (value) => (Array.isArray(value) ? value : undefined),
    [],
  );
  return Schema.compose(items, Schema.Array(item));
}

/** Fixed keys. An unknown one is answered with the nearest. */
export function section<T>(fields: { readonly [Key in keyof T]: Field<T[Key]> }): Field<Readonly<T>> {
  const keys = Object.keys(fields);
  const known = mapping({}, (key) =>
    keys.includes(key) ? null : `is not a setting; did you mean "${closest(key, keys)}"?`,
  );
  return Schema.compose(
    known,
    Schema.Struct(fields as Record<string, Field<unknown>>),
  ) as Field<unknown> as Field<T>;
}

export const SECTION = Symbol('section');

/** A section that is off unless it is given. Its annotation lets a test list the keys. */
export function orNull<T>(given: Field<T>): Field<T | null> {
  const decode = ParseResult.decodeUnknown(given);
  return Schema.transformOrFail(Schema.Unknown, Schema.Unknown as Schema.Schema<T | null>, {
    encode: ParseResult.succeed,
    decode: (value, options) =>
      value === undefined || value === null ? ParseResult.succeed(null) : decode(value, options),
  }).annotations({ [SECTION]: given });
}

/** Keys that the user names. */
export function named<T>(
  pattern: RegExp,
  value: Field<T>,
  fallback: Mapping,
): Field<Readonly<Record<string, T>>> {
  const valid = mapping(fallback, (key) =>
    pattern.test(key) ? null : `is not a valid name; it must match ${pattern.source}`,
  );
  return Schema.compose(valid, Schema.Record({ key: Schema.String, value }));
}

type Mapping = Readonly<Record<string, unknown>>;

function mapping(fallback: Mapping, complaintAbout: (key: string) => string | null): Field<Mapping> {
  const read = (value: unknown): Mapping | undefined =>
    typeof value === 'object' && !Array.isArray(value) ? (value as Mapping) : undefined;
  return field('a mapping of keys to values', read, fallback).pipe(
    Schema.filter((entries) =>
      Object.keys(entries).map((key) => {
        const message = complaintAbout(key);
        return message === null || { path: [key], message };
      }),
    ),
  );
}
