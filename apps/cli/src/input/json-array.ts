// https://www.rfc-editor.org/rfc/rfc8259
import { isUtf8 } from 'node:buffer';
import { malformed, notUtf8, quote, type Chunks, type Entry } from './entry';

/** White space, punctuation, a string or a word. Whether the last two are valid is checked apart. */
const TOKEN = /[ \t\r\n]+|[[\]{},:]|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[^ \t\r\n[\]{},:"]+/y;
const WHITE_SPACE = ' \t\r\n';
const PUNCTUATION = '[]{},:';

/** What may come next, in the words of an error message. */
type Expected =
  '[' | 'a value' | 'a value or ]' | 'a name' | 'a name or }' | ':' | ', or ]' | ', or }' | 'the end';

/**
 * Gives each element of a JSON array as it is written, less the white space between its tokens. Parsing it and
 * printing it again would round large numbers, and would need the whole array in memory.
 */
export async function* readJsonArray(chunks: Chunks, maxBytes: number): AsyncGenerator<Entry[]> {
  const reader = new ArrayReader(maxBytes);
  for await (const chunk of chunks) yield reader.read(chunk.toString('latin1'));
  reader.end();
}

export function isStartOfJson(line: string): boolean {
  try {
    new ArrayReader(Infinity).read(`[${line}\n`);
    return true;
  } catch {
    return false;
  }
}

class ArrayReader {
  readonly #maxBytes: number;
  #line = 1;
  /** The line of the latest token, which is where the text ends if only white space follows. */
  #tokenLine = 1;
  /** A token that may go on in the next chunk. */
  #unfinished = '';
  #expected: Expected = '[';
  /** The brackets that are open, from the array's own inwards. */
  readonly #open: string[] = [];
  #element = { line: 1, text: '' };

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** The elements that this chunk completes. */
  read(chunk: string): Entry[] {
    const text = this.#unfinished + chunk;
    const elements: Entry[] = [];
    let at = 0;
    for (let token; (token = tokenAt(text, at)); at += token.length) {
      if (WHITE_SPACE.includes(token.charAt(0))) this.#countLines(token);
      else this.#take(token, elements);
    }
    this.#unfinished = text.slice(at);
    if (this.#unfinished.includes('\n')) throw malformed(this.#line, 'a string does not end on its line');
    if (this.#unfinished.length > this.#maxBytes) throw this.#tooLarge(this.#line);
    return elements;
  }

  end(): void {
    if (this.#unfinished && this.#open.length === 0) throw this.#unexpected(this.#unfinished);
    if (this.#open.length > 0)
      throw malformed(
        this.#unfinished ? this.#line : this.#tokenLine,
        'the input ends before its array does',
      );
    if (this.#expected === '[') throw malformed(1, 'the input is empty, and --format json needs an array');
  }

  #countLines(space: string): void {
    for (let at = space.indexOf('\n'); at >= 0; at = space.indexOf('\n', at + 1)) this.#line++;
  }

  #take(token: string, elements: Entry[]): void {
    const wasOutside = this.#open.length <= 1;
    this.#tokenLine = this.#line;
    const isArraysOwn = this.#open.length === 0 || (wasOutside && (token === ',' || token === ']'));
    this.#expected = this.#after(token);
    if (isArraysOwn) return;
    if (wasOutside) this.#element = { line: this.#line, text: '' };
    const { line } = this.#element;
    const text = (this.#element.text += token);
    if (text.length > this.#maxBytes) throw this.#tooLarge(line);
    if (this.#open.length === 1) elements.push({ line, body: Buffer.from(text, 'latin1') });
  }

  /** The grammar. Opens and closes brackets, and says what may follow this token. */
  #after(token: string): Expected {
    const expected = this.#expected;
    if ((token === ']' || token === '}') && expected.endsWith(token)) {
      this.#open.pop();
      return this.#afterValue();
    }
    if (token === ',' && expected.startsWith(',')) return expected === ', or ]' ? 'a value' : 'a name';
    if (token === ':' && expected === ':') return 'a value';
    if (expected.startsWith('a name') && token.startsWith('"') && this.#isScalar(token)) return ':';
    const wantsValue = expected.startsWith('a value');
    if ((token === '[' && (wantsValue || expected === '[')) || (token === '{' && wantsValue)) {
      this.#open.push(token);
      return token === '[' ? 'a value or ]' : 'a name or }';
    }
    if (wantsValue && this.#isScalar(token)) return this.#afterValue();
    throw this.#unexpected(token);
  }

  #afterValue(): Expected {
    if (this.#open.length === 0) return 'the end';
    return this.#open.at(-1) === '[' ? ', or ]' : ', or }';
  }

  #isScalar(token: string): boolean {
    if (/[\x80-\xff]/.test(token) && !isUtf8(Buffer.from(token, 'latin1'))) throw notUtf8(this.#line);
    try {
      JSON.parse(token);
      return true;
    } catch {
      return false;
    }
  }

  #unexpected(token: string): Error {
    const found = `found ${quote(token)} where JSON needs ${this.#expected}`;
    return malformed(
      this.#line,
      this.#open.length > 0
        ? found
        : `${found}; --format json takes one array, and JSON with a value on each line needs no --format`,
    );
  }

  #tooLarge(line: number): Error {
    return malformed(line, `the element is too large, as no chain takes more than ${this.#maxBytes} bytes`);
  }
}

/** Undefined for a string or a word that has not ended yet. */
function tokenAt(text: string, at: number): string | undefined {
  TOKEN.lastIndex = at;
  const token = TOKEN.exec(text)?.[0];
  const isWord = token !== undefined && !`${WHITE_SPACE}${PUNCTUATION}"`.includes(token.charAt(0));
  return isWord && at + token.length === text.length ? undefined : token;
}
