import { printable } from '@pawl/protocol';

type Cell = string | number;

/** A line for people, on stderr. On a terminal it takes the place of a progress bar, which then draws again. */
export function notice(text: string): void {
  process.stderr.write(`${process.stderr.isTTY ? '\r\x1b[K' : ''}${printable(text)}\n`);
}

export function printLine(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** For much output: resolves once stdout has taken this text, which must be printable already. */
export function printInTurn(text: string): Promise<unknown> {
  return new Promise((resolve) => process.stdout.write(text, resolve));
}

export function printJson(value: unknown): void {
  printLine(JSON.stringify(value));
}

export function printTable(rows: readonly (readonly Cell[])[]): void {
  const cells = rows.map((row) => row.map((cell) => printable(String(cell))));
  const widths = (cells[0] ?? []).map((_, i) => Math.max(...cells.map((row) => row[i]?.length ?? 0)));
  for (const row of cells)
    printLine(
      row
        .map((cell, i) => cell.padEnd(widths[i] ?? 0))
        .join('  ')
        .trimEnd(),
    );
}
