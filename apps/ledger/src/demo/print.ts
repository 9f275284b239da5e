import { styleText } from 'node:util';

const INDENT = '   ';
const colourful = process.stdout.isTTY && process.stdout.hasColors();
const paint = (style: Parameters<typeof styleText>[0], text: string): string =>
  colourful ? styleText(style, text) : text;

let steps = 0;

export function step(title: string): void {
  console.log(`\n${paint('bold', `${++steps}. ${title}`)}`);
}

export function say(text: string): void {
  console.log(INDENT + text);
}

/** Prints a claim only if it is true. */
export function confirm(holds: boolean, claim: string): void {
  if (!holds) throw new Error(`The demo expected this, and it is not so: ${claim}`);
  say(`${paint('green', '✓')} ${claim}`);
}

/** The first column names each row. */
export function table(rows: readonly (readonly string[])[]): void {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  for (const row of rows) {
    const [name = '', ...cells] = row.map((cell, column) => cell.padEnd(width(column)));
    say(`  ${[paint('cyan', name), ...cells].join('   ')}`.trimEnd());
  }
}
