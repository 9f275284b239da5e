import { printable } from '@pawl/protocol';

/** A key as a text field can hold it. One with a control character goes in quotes, as JSON. */
export function keyToField(key: string): string {
  return printable(key) === key && !key.startsWith('"') ? key : printable(JSON.stringify(key));
}

export function keyFromField(text: string): string {
  try {
    return text.startsWith('"') ? (JSON.parse(text) as string) : text;
  } catch {
    return text;
  }
}
