import { Graph, layout } from '@dagrejs/dagre';
import type { Flow } from '@pawl/protocol';
import type { Point } from '../actor/chart-layout';

export const CARD = { width: 156, height: 62 };
export const CLIENTS = { id: ' clients', width: 58, height: 26 };
const GAP = { least: 76, most: 150, rows: 16, margin: 14 };

export interface LaneLayout {
  readonly width: number;
  readonly height: number;
  /** The centre of each card, and of the clients. */
  readonly places: ReadonlyMap<string, Point>;
  /** For each flow, in order: its line from sender to receiver, and the place of its label. */
  readonly wires: readonly { readonly points: readonly Point[]; readonly label: Point }[];
}

type Ends = Pick<Flow, 'from' | 'to'>;

/** One chain's actors from left to right. Those that serve all chains stand beyond the right edge. */
export function layOutLane(addresses: readonly string[], flows: readonly Ends[], room: number): LaneLayout {
  const isShared = (address: string | null): boolean => address !== null && !addresses.includes(address);
  const graph = new Graph().setGraph({ rankdir: 'LR', nodesep: GAP.rows, edgesep: GAP.rows, ranksep: 100 });
  for (const address of addresses) graph.setNode(address, { ...CARD });
  const inner = flows.filter(({ from, to }) => !isShared(from) && !isShared(to));
  for (const { from, to } of inner) {
    if (from === null) graph.setNode(CLIENTS.id, { ...CLIENTS });
    graph.setEdge(from ?? CLIENTS.id, to, {});
  }
  layout(graph);

  const nodes = graph.nodes().map((id) => ({ ...(graph.node(id) as Point & typeof CARD), id }));
  const columns = [...new Set(nodes.map(({ x }) => x))].sort((a, b) => b - a);
  const widths = columns.map((x) =>
    Math.max(...nodes.filter((node) => node.x === x).map((node) => node.width)),
  );
  const filled = GAP.margin + widths.reduce((sum, width) => sum + width, 0);
  const gap = Math.min(Math.max((room - filled) / columns.length, GAP.least), GAP.most);
  const width = Math.max(room, filled + gap * columns.length);
  const places = new Map(
    nodes.map(({ id, x, y }): [string, Point] => {
      const column = columns.indexOf(x);
      const toTheRight = widths.slice(0, column).reduce((sum, each) => sum + each + gap, gap);
      return [id, { x: width - toTheRight - (widths[column] ?? 0) / 2, y: y + GAP.margin }];
    }),
  );

  const bottom = Math.max(...Array.from(places.values(), ({ y }) => y + CARD.height / 2));
  const side = (address: string | null, sign: number): Point => {
    const { x, y } = places.get(address ?? CLIENTS.id) as Point;
    return { x: x + (sign * (address === null ? CLIENTS : CARD).width) / 2, y };
  };

  /** To the right edge: straight from the last column, and from any other by way of the lane's floor. */
  function outwards(address: string): Point[] {
    const start = side(address, 1);
    if (width - start.x < gap + 1) return [start, { x: width, y: start.y }];
    const y = bottom + GAP.rows;
    return [
      { ...start, y: start.y + 18 },
      { x: start.x + gap, y },
      { x: width - gap, y },
      { x: width, y },
    ];
  }

  const wires = flows.map(({ from, to }) => {
    let points: Point[];
    if (from !== null && isShared(from)) points = outwards(to).reverse();
    else if (from !== null && isShared(to)) points = outwards(from);
    else points = [side(from, 1), side(to, -1)];
    const [a, b] = points.slice(-2) as [Point, Point];
    return { points, label: { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 } };
  });
  const lowest = Math.max(bottom, ...wires.map(({ label }) => label.y + 4));
  return { width, height: lowest + GAP.margin, places, wires };
}
