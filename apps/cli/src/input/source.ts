import { isUtf8 } from 'node:buffer';
import type { Format } from '../commands/submit';
import { notUtf8, type Entries, type Entry } from './entry';

/** Wraps each entry as `{source, line, data}`, which keeps equal entries apart and is the same on every run. */
export async function* withSource(
  entries: Entries,
  source: string,
  format: Format,
): AsyncGenerator<Iterable<Entry>> {
  const start = `{"source":${JSON.stringify(source)},"line":`;
  let count = 0;

  function wrap({ line, body }: Entry): Entry {
    count++;
    if (!body) return { line, body };
    if (!isUtf8(body)) throw notUtf8(line);
    const data = format === 'lines' ? JSON.stringify(body.toString()) : body.toString();
    // The elements of an array may all be on one line, so each gives its position.
    return { line, body: Buffer.from(`${start}${format === 'json' ? count : line},"data":${data}}`) };
  }
  function* wrapAll(group: Iterable<Entry>): Generator<Entry> {
    for (const entry of group) yield wrap(entry);
  }
  for await (const group of entries) yield wrapAll(group);
}
