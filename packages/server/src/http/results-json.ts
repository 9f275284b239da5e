import type { Chain, Submitted } from '@pawl/node';
import type { ItemError } from '@pawl/protocol';

export type Results = (Submitted | ItemError)[];

/** Few, since their size is known only once they are encoded. */
const RESULTS_AT_ONCE = 128;

/** The JSON of these results with commas between them, and no brackets around them. */
export async function joinResults(results: Results, turns: Chain['turns']): Promise<string> {
  const pieces: string[] = [];
  for (let start = 0; start < results.length; start += RESULTS_AT_ONCE) {
    const some = results.slice(start, start + RESULTS_AT_ONCE);
    const json = JSON.stringify(some).slice(1, -1);
    pieces.push(json);
    await turns.take({ items: some.length, bytes: json.length });
  }
  return pieces.join();
}
