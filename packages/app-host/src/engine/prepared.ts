import { DefaultDeserializer, serialize } from 'node:v8';
import { MAX_PREPARED_BYTES } from '../limits';
import type { Revert } from './reading-call';
import { reasonOf } from './reason';

/** A result of `prepare` that can cross to another process: as JSON if that keeps all of it, and else as V8's bytes. */
export type Packed = string | Uint8Array;

/** What `prepare` made of a body, or how it failed. */
export type Prepared = Packed | Revert;

export const isRevert = (prepared: Prepared): prepared is Revert =>
  typeof prepared !== 'string' && !ArrayBuffer.isView(prepared);

/** JSON is several times quicker for a small value. Beyond this many objects, the look at it costs more than it saves. */
const MAX_PLAIN_OBJECTS = 16;
/** JSON can take six characters for one, so a longer text must not count against the limit. */
const MAX_JSON_CHARS = 64 * 1024;

/** Whether JSON gives back just what a structured clone would. */
function isPlain(value: unknown, seen: object[]): boolean {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== 'object') return typeof value === 'string' || typeof value === 'boolean';
  if (value === null) return true;
  if (seen.includes(value) || seen.push(value) > MAX_PLAIN_OBJECTS) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype !== Object.prototype && prototype !== Array.prototype) return false;
  const members = Object.values(value);
  if (Array.isArray(value) && (members.length !== value.length || value.includes(undefined))) return false;
  return members.every((member) => isPlain(member, seen));
}

export function packPrepared(value: unknown): Prepared {
  try {
    const json = isPlain(value, []) ? JSON.stringify(value) : null;
    if (json !== null && json.length <= MAX_JSON_CHARS) return json;
    const packed = serialize(value);
    if (packed.length <= MAX_PREPARED_BYTES) return packed;
    const reason = `What prepare returns may take ${MAX_PREPARED_BYTES} bytes, and takes ${packed.length}`;
    return { kind: 'reverted', code: 'limit', reason };
  } catch (error) {
    const reason = reasonOf(`What prepare returns must be plain data: ${reasonOf(error)}`);
    return { kind: 'reverted', code: 'app', reason };
  }
}

export function unpackPrepared(packed: Packed): unknown {
  if (typeof packed === 'string') return JSON.parse(packed);
  const reader = new CopyingDeserializer(packed);
  reader.readHeader();
  return reader.readValue();
}

/** Node's types lack this documented method. Augmenting them would reach Pawl's published types. */
const HostDeserializer = DefaultDeserializer as unknown as new (
  bytes: Uint8Array,
) => DefaultDeserializer & { _readHostObject(): NodeJS.ArrayBufferView };

/** Node would give views of the serialized bytes. An app expects an array of its own, as from a structured clone. */
class CopyingDeserializer extends HostDeserializer {
  override _readHostObject(): NodeJS.ArrayBufferView {
    const view = super._readHostObject();
    if (Buffer.isBuffer(view)) return Buffer.from(view);
    if (!(view instanceof DataView)) return view.slice();
    return new DataView(view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength));
  }
}
