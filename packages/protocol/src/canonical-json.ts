import type { Json } from './json';

/** Far below any engine's stack, so that what one machine can hash, every verifier can. */
export const MAX_JSON_DEPTH = 256;

const NEEDS_CARE = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;
const LONE_SURROGATE = /\p{Cs}/u;

/** Gathers its path while the stack unwinds, so that good values pay nothing for it. */
class NotJson extends Error {
  readonly steps: { readonly key: string | number; readonly holder: object }[] = [];
}

/**
 * RFC 8785. Like `JSON.stringify`, it calls `toJSON` and leaves out properties that are undefined. Whatever
 * else JSON cannot hold throws a TypeError that says where it is. A caller that will later embed the value in
 * another passes a lower `maxDepth`.
 */
export function canonicalJson(value: unknown, maxDepth = MAX_JSON_DEPTH): string {
  try {
    return write(value, maxDepth);
  } catch (error) {
    throw error instanceof NotJson ? new TypeError(explain(error, maxDepth)) : error;
  }
}

export function isJson(value: unknown): value is Json {
  if (typeof value !== 'object')
    return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
  if (value === null) return true;
  return (Array.isArray(value) || tagOf(value) === 'Object') && Object.values(value).every(isJson);
}

function write(value: unknown, room: number): string {
  switch (typeof value) {
    case 'string':
      return writeString(value);
    case 'boolean':
      return value ? 'true' : 'false';
    case 'number':
      if (!Number.isFinite(value)) throw new NotJson(String(value));
      return String(value);
    case 'object':
      if (value === null) return 'null';
      if (room === 0) throw new NotJson('');
      if (Array.isArray(value)) return writeArray(value, room - 1);
      return writeObject(value as Record<string, unknown>, room - 1);
    default:
      throw new NotJson(value === undefined ? 'undefined' : `a ${typeof value}`);
  }
}

function writeString(text: string): string {
  if (!NEEDS_CARE.test(text)) return `"${text}"`;
  if (LONE_SURROGATE.test(text)) throw new NotJson('a string with half of a surrogate pair');
  return JSON.stringify(text);
}

function writeArray(items: readonly unknown[], room: number): string {
  let text = '[';
  let i = 0;
  try {
    for (; i < items.length; i++) text += (i > 0 ? ',' : '') + write(items[i], room);
  } catch (error) {
    throw within(items, i, error);
  }
  return `${text}]`;
}

function writeObject(object: Record<string, unknown>, room: number): string {
  if (typeof object.toJSON === 'function') return write((object as { toJSON(): unknown }).toJSON(), room);
  if (Object.getPrototypeOf(object) !== Object.prototype && tagOf(object) !== 'Object')
    throw new NotJson(`an instance of ${tagOf(object)}`);
  let text = '';
  let key = '';
  try {
    // The default order is by UTF-16 code units, which is the RFC's.
    for (key of Object.keys(object).sort()) {
      const value = object[key];
      if (value !== undefined) text += `${text && ','}${writeString(key)}:${write(value, room)}`;
    }
  } catch (error) {
    throw within(object, key, error);
  }
  return `{${text}}`;
}

function tagOf(object: object): string {
  return Object.prototype.toString.call(object).slice('[object '.length, -1);
}

function within(holder: object, key: string | number, error: unknown): unknown {
  if (error instanceof NotJson) error.steps.unshift({ key, holder });
  return error;
}

function explain({ message, steps }: NotJson, maxDepth: number): string {
  const holders = steps.map(({ holder }) => holder);
  const repeat = holders.findIndex((holder, i) => holders.indexOf(holder) < i);
  if (repeat >= 0) return `JSON cannot hold a cycle, at ${pathOf(steps.slice(0, repeat))}`;
  if (message === '') return `JSON is nested more than ${maxDepth} deep, at ${pathOf(steps.slice(0, 4))}...`;
  return `JSON cannot hold ${message}, at ${pathOf(steps)}`;
}

function pathOf(steps: NotJson['steps']): string {
  const parts = steps.map(({ key }) =>
    /^[a-z_]\w*$/i.test(String(key)) ? `.${key}` : `[${JSON.stringify(key)}]`,
  );
  return `$${parts.join('')}`;
}
