import * as Schema from '@effect/schema/Schema';
import { PARAMETER_KINDS, PawlError, type Parameter, type ValueOf } from '@pawl/protocol';
import { quoted } from './problem';

/** A URL holds only text, so a value is whichever reading of that text its schema takes. */
export function readParameter<P extends Parameter>(
  name: string,
  parameter: P,
  given: unknown,
): ValueOf<P> | undefined {
  const { schema, expected } = PARAMETER_KINDS[parameter.kind];
  // An empty value counts as none, as a form sends it. But an empty level's 200 would pass for a level that was reached.
  if (!parameter.required && (given === undefined || (given === '' && parameter.kind !== 'level')))
    return undefined;
  if (given === undefined) throw new PawlError('invalid', `${name} is missing, and must be ${expected}`);
  if (typeof given !== 'string') throw new PawlError('invalid', `${name} is given more than once`);
  const parsed: unknown = /^\d+$/.test(given)
    ? Number(given)
    : [true, false].find((flag) => String(flag) === given);
  const value = [given, parsed].find(Schema.is(schema as Schema.Schema<unknown>));
  if (value === undefined)
    throw new PawlError('invalid', `${name} must be ${expected}, not ${quoted(given)}`);
  return value as ValueOf<P>;
}
