import { isOrigin, parseVerifierKey } from '@pawl/protocol';
import { list, text } from './fields';

function isVerifierKey(value: string): boolean {
  try {
    parseVerifierKey(value);
    return true;
  } catch {
    return false;
  }
}

export const witnessName = text('a name such as witness.example/w1, without spaces or "+"', isOrigin);
export const witnessedLogs = list(
  text(
    "a log's whole verifier key, as `pawl key` prints it: ORIGIN+8 HEX DIGITS+BASE64. A witness's key will not do",
    isVerifierKey,
  ),
);

/** A node that is given `witness` and no `chains` is only a witness, and founds no chain `main`. */
export function withoutDefaultChain(input: unknown): unknown {
  const { witness, chains } = (input ?? {}) as { readonly witness?: unknown; readonly chains?: unknown };
  return (witness ?? null) !== null && (chains ?? null) === null
    ? { ...(input as object), chains: {} }
    : input;
}
