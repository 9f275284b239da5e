export function percentile(values: readonly number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))] ?? NaN;
}

export const median = (values: readonly number[]): number => percentile(values, 0.5);

export const perSecond = (rate: number): string => `${Math.round(rate).toLocaleString('en-US')}/s`;
export const millis = (ms: number): string => `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;
export const micros = (us: number): string => `${us.toFixed(us < 100 ? 1 : 0)} µs`;
export const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MiB`;
export const times = (ratio: number): string => `${ratio.toFixed(2)}×`;

/** Prints a Markdown table, which reads well in a terminal too. */
export function printTable(header: readonly string[], rows: readonly (readonly string[])[]): void {
  const widths = header.map((_, i) => Math.max(...[header, ...rows].map((row) => row[i]?.length ?? 0)));
  const line = (cells: readonly string[]): string =>
    `| ${widths.map((width, i) => (cells[i] ?? '').padEnd(width)).join(' | ')} |`;
  console.log(
    ['', line(header), line(widths.map((width) => '-'.repeat(width))), ...rows.map(line), ''].join('\n'),
  );
}

export function progress(message: string): void {
  console.error(message);
}

/** Runs each variant once a round, so that a machine whose speed drifts treats them alike. */
export async function interleave<Variant, Result>(
  rounds: number,
  variants: readonly Variant[],
  measure: (variant: Variant) => Promise<Result>,
): Promise<Result[][]> {
  const results = variants.map((): Result[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [i, variant] of variants.entries()) results[i]?.push(await measure(variant));
  }
  return results;
}
