import { Cut, type Graph } from './graph';

/**
 * Shrinks a cut to fit under `limit`, and then drops every block whose source went with that, and so on.
 * It reads nothing unless a head is above its limit, and never anything within `floor`, which is final.
 */
export async function retreat(from: Cut, graph: Graph, limit: Cut, floor: Cut): Promise<Cut> {
  const heads = new Cut([...from].map(([chain, head]) => [chain, Math.min(head, limit.of(chain))]));
  let fell = [...from].some(([chain, head]) => head > heads.of(chain));
  while (fell) {
    fell = false;
    for (const [chain, head] of heads) {
      if (head <= floor.of(chain)) continue;
      for await (const { number, messages } of graph(chain, floor.of(chain) + 1, head + 1)) {
        if (messages.every(({ source }) => source && heads.contains(source))) continue;
        heads.set(chain, number - 1);
        fell = true;
        break;
      }
    }
  }
  return heads;
}
