import * as Schema from '@effect/schema/Schema';
import { CountSchema, HashSchema, isCount, isHash, PawlError, WAIT_LEVELS } from '@pawl/protocol';
import { WaitLevelSchema, type WaitLevel } from '@pawl/protocol';
import { MAX_WAIT_MS } from './limits';
import { quoted } from './problem';

/** A value in a route's path, or else in its query. */
export interface Parameter<T> {
  readonly description: string;
  readonly schema: Schema.Schema.Any;
  readonly required: boolean;
  read(name: string, given: unknown): T;
}

export type ParameterSet = Readonly<Record<string, Parameter<unknown>>>;
export type ValuesOf<P extends ParameterSet> = { readonly [Name in keyof P]: ReturnType<P[Name]['read']> };

/** A kind of parameter. `parse` gives undefined for what is not `expected`. */
function kind<T>(
  schema: Schema.Schema.Any,
  expected: string,
  parse: (text: string) => T | undefined,
): (description: string) => Parameter<T> {
  function read(name: string, given: unknown): T {
    if (given === undefined) throw new PawlError('invalid', `${name} is missing, and must be ${expected}`);
    if (typeof given !== 'string') throw new PawlError('invalid', `${name} is given more than once`);
    const value = parse(given);
    if (value === undefined)
      throw new PawlError('invalid', `${name} must be ${expected}, not ${quoted(given)}`);
    return value;
  }
  return (description) => ({ description, schema, required: true, read });
}

/** An empty value counts as none, as a form or a URL template sends it. */
export function optional<T>(parameter: Parameter<T>, none: string | null = ''): Parameter<T | undefined> {
  return {
    ...parameter,
    required: false,
    read: (name, given) => (given === undefined || given === none ? undefined : parameter.read(name, given)),
  };
}

function wholeNumber(text: string): number | undefined {
  return /^\d+$/.test(text) && isCount(Number(text)) ? Number(text) : undefined;
}

export const text = kind(Schema.String, 'text', (given) => given);

export const count = kind(CountSchema, 'a whole number of at least 0', wholeNumber);

export const flag = kind(Schema.Boolean, 'true or false', (given) =>
  [true, false].find((each) => String(each) === given),
);

export const hash = kind(HashSchema, '64 lowercase hex digits', (given) =>
  isHash(given) ? given : undefined,
);

export function countOr<const Word extends string>(
  words: readonly Word[],
  description: string,
): Parameter<number | Word> {
  return kind<number | Word>(
    Schema.Union(CountSchema, Schema.Literal(...words)),
    `a whole number or ${words.join(' or ')}`,
    (given) => words.find((word) => word === given) ?? wholeNumber(given),
  )(description);
}

export const limit = optional(
  kind(
    Schema.Int.pipe(Schema.positive()),
    'a whole number of at least 1',
    (given) => wholeNumber(given) || undefined,
  )('The most items to return. A page may hold fewer, and says where the next one starts.'),
);

const level = kind<WaitLevel>(WaitLevelSchema, `one of ${WAIT_LEVELS.join(', ')}`, (given) =>
  WAIT_LEVELS.find((each) => each === given),
);

const duration = kind(
  Schema.Int.pipe(Schema.between(0, MAX_WAIT_MS)),
  `a whole number from 0 to ${MAX_WAIT_MS}`,
  (given) => (Number(given) <= MAX_WAIT_MS ? wholeNumber(given) : undefined),
);

export const waiting = {
  // An empty level is refused: its 200 would be taken for a level that was reached.
  wait: optional(level('Answer once this is reached.'), null),
  timeoutMs: optional(duration('After this long, 30000 unless given, answer 202 with the status so far.')),
};

export const blockContents = {
  receipts: optional(flag('Add the receipts.')),
  diff: optional(flag('Add the state diff.')),
};
