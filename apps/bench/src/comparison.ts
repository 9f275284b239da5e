import { CLI } from './pawl';
import { interleave, median, perSecond, printTable, progress, times } from './report';

/** Measures the throughput of each variant in interleaved rounds, and prints it against the first. */
export async function compareRates(
  rounds: number,
  variants: Readonly<Record<string, () => Promise<number>>>,
): Promise<void> {
  const entries = Object.entries(variants);
  const results = await interleave(rounds, entries, async ([name, measure]) => {
    const rate = await measure();
    progress(`${name}: ${perSecond(rate)}`);
    return rate;
  });
  const rates = results.map(median);
  printTable(
    ['Variant', 'Throughput', 'Against the first'],
    rates.map((rate, i) => [entries[i]?.[0] ?? '', perSecond(rate), times(rate / (rates[0] ?? NaN))]),
  );
}

/** How a table names a figure, and how it shows its value. */
export type Row = readonly [name: string, show: (value: number) => string];

/** Measures this build, in turns with another if one is named, and prints the median of each figure. */
export async function compareBuilds<Figure extends string>(
  { rounds, against }: { readonly rounds: number; readonly against?: string },
  rows: Readonly<Record<Figure, Row>>,
  measure: (program: string) => Promise<Record<Figure, number>>,
): Promise<void> {
  const figures = Object.keys(rows) as Figure[];
  const results = await interleave(rounds, against ? [against, CLI] : [CLI], async (program) => {
    const result = await measure(program);
    progress(`${program}: ${figures.map((figure) => rows[figure][1](result[figure])).join(', ')}`);
    return result;
  });
  printTable(
    against ? ['', 'Other build', 'This build', 'Ratio'] : ['', 'This build'],
    figures.map((figure) => {
      const [name, show] = rows[figure];
      const values = results.map((runs) => median(runs.map((run) => run[figure])));
      const [other = NaN, own = NaN] = values;
      return [name, ...values.map(show), ...(against ? [times(own / other)] : [])];
    }),
  );
}
