// Kinds of value that several sections of the config take.
import { canonicalJson, type Json } from '@pawl/protocol';
import { text } from './fields';

export const ANY = Number.MAX_SAFE_INTEGER;
export const DAY_MS = 24 * 60 * 60 * 1000;

export const isHttpUrl = (value: string): boolean => /^https?:\/\//.test(value) && URL.canParse(value);

/** It holds no secret, so status and logs may show it. */
export const isBareUrl = (value: string): boolean =>
  isHttpUrl(value) && /^[!-~]+$/.test(value) && !/[@?#]/.test(value);

export const isVariable = (value: string): boolean => /^[A-Za-z_]\w*$/.test(value);
export const variable = text('the name of an environment variable', isVariable, null);

export function readJson(value: unknown): Json | undefined {
  try {
    return JSON.parse(canonicalJson(value)) as Json;
  } catch {
    return undefined;
  }
}
