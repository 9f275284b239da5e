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
