import { printable } from '@pawl/protocol';

/** A key as it is shown and typed. One that could be mistaken for another goes in quotes, as JSON. */
export function keyToText(key: string): string {
  return printable(key) === key && !/^["\s]|\s$/.test(key) ? key : printable(JSON.stringify(key));
}

export function keyFromText(text: string): string {
  try {
    return text.startsWith('"') ? (JSON.parse(text) as string) : text;
  } catch {
    return text;
  }
}
