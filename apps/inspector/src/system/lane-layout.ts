import { Graph, layout } from '@dagrejs/dagre';
import type { Flow } from '@pawl/protocol';
import type { Point } from '../parts/routing';
import type { Size } from '../parts/use-size';

export const CARD = { width: 152, height: 64 };
export const CLIENTS = { id: ' clients', width: 58, height: 26 };
const GAP = { least: 84, most: 150, last: 104, rows: 14, margin: 14 };
/** A wire changes level just after its start, which leaves the rest of the gap to its label. */
const BEND = 30;
/** How far from a card's middle a second wire comes in, and how far past a card a wire runs. */
const SIDE_PORT = 25;
const CLEARANCE = 10;

export interface Wiring {
  /** From sender to receiver. */
  readonly points: readonly Point[];
  readonly label: Point;
}

export interface LaneLayout extends Size {
  /** The centre of each card, and of the clients. */
  readonly places: ReadonlyMap<string, Point>;
  /** One for each flow, in order. */
  readonly wires: readonly Wiring[];
}

type Ends = Pick<Flow, 'from' | 'to'>;

/** One chain's actors from left to right. Those that serve all chains stand beyond the right edge. */
export function layOutLane(addresses: readonly string[], flows: readonly Ends[], room: number): LaneLayout {
  const isShared = (address: string | null): boolean => address !== null && !addresses.includes(address);
  const inner = flows.filter(({ from, to }) => !isShared(from) && !isShared(to));
  const columns = columnsOf(addresses, inner);

  const filled = columns.reduce((sum, column) => sum + widthOf(column), GAP.margin + GAP.last);
  const gaps = columns.length - 1;
  const gap = Math.min(Math.max((room - filled) / (gaps || 1), GAP.least), GAP.most);
  const width = Math.max(room, filled + gap * gaps);
  const pitch = CARD.height + GAP.rows;
  const reach = (Math.max(...columns.map(({ length }) => length)) * pitch - GAP.rows) / 2;
  const margin = GAP.margin + (columns.length > 1 ? 2 * CLEARANCE : 0);
  const middle = margin + reach;

  const places = new Map<string, Point>();
  let left = width - filled - gap * gaps + GAP.margin;
  for (const column of columns) {
    const half = widthOf(column) / 2;
    column.forEach((id, row) =>
      places.set(id, {
        x: left + 2 * half - sizeOf(id).width / 2,
        y: middle + (row - (column.length - 1) / 2) * pitch,
      }),
    );
    left += 2 * half + gap;
  }

  function side(address: string | null, sign: number): Point {
    const id = address ?? CLIENTS.id;
    const { x, y } = places.get(id) as Point;
    return { x: x + (sign * sizeOf(id).width) / 2, y };
  }

  /** Where three wires meet a card, a label below one would lie on the label of the next. */
  function wire(start: Point, end: Point, isCrowded = false): Wiring {
    const bend = start.y === end.y ? [] : [{ x: start.x + BEND, y: end.y }];
    const labelFrom = end.x === width ? width - GAP.last : start.x + (bend.length * BEND) / 2;
    const label = { x: (labelFrom + end.x) / 2, y: end.y + (end.y > start.y && !isCrowded ? 14 : -6) };
    return { points: [start, ...bend, end], label };
  }

  /** Straight from the last column, and from any other around the cards that follow. */
  function outwards(address: string): Wiring {
    const start = side(address, 1);
    const around = middle + (start.y > middle ? 1 : -1) * (reach + CLEARANCE);
    return wire(start, { x: width, y: width - start.x < GAP.last + 1 ? start.y : around });
  }

  const wires = flows.map(({ from, to }) => {
    if (from !== null && isShared(to)) return outwards(from);
    if (isShared(from)) return { ...outwards(to), points: outwards(to).points.toReversed() };
    const [start, end] = [side(from, 1), side(to, -1)];
    const others = inner.filter((other) => other.to === to && other.from !== from).length;
    return wire(
      start,
      { ...end, y: end.y + (others > 0 ? Math.sign(start.y - end.y) * SIDE_PORT : 0) },
      others > 1,
    );
  });
  return { width, height: middle + reach + GAP.margin, places, wires };
}

const widthOf = (column: readonly string[]): number => Math.max(...column.map((id) => sizeOf(id).width));

function sizeOf(id: string): Size {
  return id === CLIENTS.id ? CLIENTS : CARD;
}

/** Each from top to bottom, in the order with the fewest crossings. */
function columnsOf(addresses: readonly string[], flows: readonly Ends[]): string[][] {
  const graph = new Graph().setGraph({ rankdir: 'LR' });
  for (const id of [...addresses, ...(flows.some(({ from }) => from === null) ? [CLIENTS.id] : [])])
    graph.setNode(id, { ...CARD });
  for (const { from, to } of flows) graph.setEdge(from ?? CLIENTS.id, to, {});
  layout(graph);
  const nodes = graph.nodes().map((id) => ({ ...(graph.node(id) as Point), id }));
  nodes.sort((a, b) => a.x - b.x || a.y - b.y);
  return [...new Set(nodes.map(({ x }) => x))].map((x) =>
    nodes.filter((node) => node.x === x).map(({ id }) => id),
  );
}
