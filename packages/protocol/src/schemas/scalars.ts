import * as Schema from '@effect/schema/Schema';
import { isJson } from '../canonical-json';
import { HASH_PATTERN } from '../encoding';
import { ERROR_STATUS, isErrorCode, type ErrorCode } from '../errors';
import type { Json } from '../json';

export const HashSchema: Schema.Schema<string> = Schema.String.pipe(
  Schema.pattern(HASH_PATTERN, { title: 'hash', description: '32 bytes as lowercase hex' }),
);

export const CountSchema: Schema.Schema<number> = Schema.Number.pipe(
  Schema.int(),
  Schema.between(0, Number.MAX_SAFE_INTEGER, { title: 'count', description: 'a whole number from 0' }),
);

export const Base64Schema: Schema.Schema<string> = Schema.String.annotations({
  title: 'base64',
  description: 'bytes as standard base64',
});

export const ErrorCodeSchema: Schema.Schema<ErrorCode> = Schema.Literal(
  ...Object.keys(ERROR_STATUS).filter(isErrorCode),
);

// Declared, not composed: a decoder that copies objects would lose a key named `__proto__`.
export const JsonSchema: Schema.Schema<Json> = Schema.declare(isJson, {
  title: 'JSON',
  jsonSchema: { description: 'any JSON value' },
  arbitrary: () => (fc) => fc.json({ maxDepth: 2 }).map((text) => JSON.parse(text) as Json),
});
