import { malformed, type Chunks } from './entry';
import { bomLength } from './peek';

/** The encoding to convert from, or undefined for UTF-8. As in a browser, a BOM overrules the name that was `given`. */
export function encodingOf(head: Buffer, given?: string): string | undefined {
  const start = head.toString('hex', 0, 4);
  // UTF-32 has a BOM that begins like this one, and Node cannot decode it.
  if (start === 'fffe0000') return undefined;
  if (start.startsWith('fffe')) return 'utf-16le';
  if (start.startsWith('feff')) return 'utf-16be';
  return bomLength(head) > 0 || given === 'utf-8' ? undefined : given;
}

export async function* toUtf8(chunks: Chunks, encoding: string): AsyncGenerator<Buffer> {
  // The strict decoder does not say where it fails. The lenient one marks the place with U+FFFD.
  const [strict, lenient] = [new TextDecoder(encoding, { fatal: true }), new TextDecoder(encoding)];
  let line = 1;

  /** Without a chunk, ends the input. */
  function convert(chunk?: Buffer): Buffer {
    const options = { stream: chunk !== undefined };
    const text = lenient.decode(chunk, options);
    try {
      strict.decode(chunk, options);
    } catch {
      line += countLineEnds(text.slice(0, text.indexOf('\ufffd')));
      throw malformed(line, `the text is not valid ${encoding.toUpperCase()}`);
    }
    line += countLineEnds(text);
    return Buffer.from(text);
  }

  for await (const chunk of chunks) yield convert(chunk);
  yield convert();
}

function countLineEnds(text: string): number {
  return text.split('\n').length - 1;
}
