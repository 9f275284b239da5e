import { DefaultDeserializer, serialize } from 'node:v8';
import { MAX_PREPARED_BYTES } from '../limits';
import type { Revert } from './reading-call';
import { reasonOf } from './reason';

/** What `prepare` made of a body: its result as bytes that can cross to another process, or how it failed. */
export type Prepared = Uint8Array | Revert;

export const isRevert = (prepared: Prepared): prepared is Revert => !ArrayBuffer.isView(prepared);

export function packPrepared(value: unknown): Prepared {
  try {
    const bytes = serialize(value);
    if (bytes.length <= MAX_PREPARED_BYTES) return bytes;
    const reason = `What prepare returns may take ${MAX_PREPARED_BYTES} bytes, and takes ${bytes.length}`;
    return { kind: 'reverted', code: 'limit', reason };
  } catch (error) {
    const reason = reasonOf(`What prepare returns must be plain data: ${reasonOf(error)}`);
    return { kind: 'reverted', code: 'app', reason };
  }
}

export function unpackPrepared(bytes: Uint8Array): unknown {
  const reader = new CopyingDeserializer(bytes);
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
