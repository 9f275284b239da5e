import { printable, toHex } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { bytes as formatBytes } from '../format';

const SHOWN_BYTES = 16 * 1024;

/** Null unless the bytes are UTF-8 without control characters, but for white space. `cut` allows half a last character. */
export function textOf(bytes: Uint8Array, cut: boolean): string | null {
  if (bytes.some((byte) => byte < 0x09)) return null;
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes, { stream: cut });
  } catch {
    return null;
  }
}

function hexDump(bytes: Uint8Array): string {
  return toHex(bytes).replace(/.{8}(?=.)/g, '$& ');
}

/** Anyone's bytes on one line, as text or else as hex. */
export function inline(head: Uint8Array, size: number): string {
  const text = textOf(head, head.length < size);
  return text === null ? hexDump(head.subarray(0, 64)) : printable(text);
}

/** Anyone's bytes, as text or hex and never as markup. `size` is that of the whole, if `head` is only its start. */
export function Bytes({
  head,
  size = head.length,
}: {
  readonly head: Uint8Array;
  readonly size?: number;
}): ReactNode {
  const [wantsHex, setWantsHex] = useState(false);
  const shown = head.subarray(0, SHOWN_BYTES);
  const text = textOf(shown, shown.length < size);
  const asHex = wantsHex || text === null;
  return (
    <figure className="bytes">
      <pre tabIndex={0}>{asHex ? hexDump(shown) : text.replace(/[^\n\t]+/g, printable)}</pre>
      <figcaption>
        {shown.length < size && `The first ${formatBytes(shown.length)} of `}
        {formatBytes(size)}
        <span className="switch">
          <button aria-pressed={!asHex} disabled={text === null} onClick={() => setWantsHex(false)}>
            Text
          </button>
          <button aria-pressed={asHex} onClick={() => setWantsHex(true)}>
            Hex
          </button>
        </span>
      </figcaption>
    </figure>
  );
}
