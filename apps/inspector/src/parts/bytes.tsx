import { printable, toHex } from '@pawl/protocol';
import { useMemo, useState, type ReactNode } from 'react';
import { bytes as formatBytes } from '../format';
import { Lines } from './long-text';
import { Copy, Download } from './take-away';

const SHOWN_BYTES = 16 * 1024;

/** How the body of a system transaction begins. All of it is text but for its first byte. */
const SYSTEM_PREFIX = '\0pawl system v1\n';

/** Null unless the bytes are UTF-8 without the lowest control characters. `cut` allows half a last character. */
function textOf(bytes: Uint8Array, cut: boolean): string | null {
  try {
    const text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes, { stream: cut });
    return bytes.some((byte, at) => byte < 0x09 && !(at === 0 && text.startsWith(SYSTEM_PREFIX)))
      ? null
      : text;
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
  return text === null ? hexDump(head.subarray(0, 64)) : printable(text.replace(SYSTEM_PREFIX, 'system '));
}

interface BytesProps {
  readonly head: Uint8Array;
  /** That of the whole, if `head` is only its start. */
  readonly size?: number;
  /** What they are, and the name of their file without its ending. */
  readonly what: string;
  readonly file: string;
}

/** Anyone's bytes, as text or hex and never as markup. */
export function Bytes({ head, size = head.length, what, file }: BytesProps): ReactNode {
  const [wantsHex, setWantsHex] = useState(false);
  const [isWhole, setIsWhole] = useState(false);
  const shown = useMemo(() => (isWhole ? head : head.subarray(0, SHOWN_BYTES)), [head, isWhole]);
  const whole = useMemo(() => textOf(head, head.length < size), [head, size]);
  const asHex = wantsHex || whole === null;
  const text = useMemo(() => (asHex ? hexDump(shown) : (textOf(shown, true) as string)), [shown, asHex]);
  return (
    <figure className={isWhole ? 'bytes whole' : 'bytes'}>
      <Lines text={text} />
      <figcaption>
        <span>
          {shown.length < size && `The first ${formatBytes(shown.length)} of `}
          {formatBytes(size)}
        </span>
        {head.length > SHOWN_BYTES && (
          <button className="small" aria-expanded={isWhole} onClick={() => setIsWhole(!isWhole)}>
            {isWhole ? 'Show less' : 'Show all'}
          </button>
        )}
        {head.length === size && (
          <>
            <Copy what={what} text={() => (asHex ? toHex(head) : whole)} />
            <Download what={what} file={`${file}.${whole === null ? 'bin' : 'txt'}`} content={() => head} />
          </>
        )}
        <span className="switch">
          <button
            className="small"
            aria-pressed={!asHex}
            disabled={whole === null}
            onClick={() => setWantsHex(false)}
          >
            Text
          </button>
          <button className="small" aria-pressed={asHex} onClick={() => setWantsHex(true)}>
            Hex
          </button>
        </span>
      </figcaption>
    </figure>
  );
}
