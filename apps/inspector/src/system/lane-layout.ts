import { Graph, layout } from '@dagrejs/dagre';
import type { Flow } from '@pawl/protocol';
import type { Size } from '../parts/use-size';
import { route, type Point, type Rectangle } from '../parts/wires';

export const CARD = { width: 124, height: 62 };
export const CLIENTS = { id: ' clients', width: 58, height: 26 };
/** The lane's right edge, beyond which stand the actors that serve all chains. */
const EDGE = ' edge';
const MARGIN = { left: 14, top: 8 };

/** A wire's label is its name and its rate if there is room, and otherwise its rate alone. */
const LABELS = { named: { width: 86, height: 14 }, bare: { width: 24, height: 14 } };
/** What two columns of cards have between them besides a label. */
const GAP = { least: 28, most: 90 };
/** A lane that is a little too wide is drawn smaller. */
const LEAST_SCALE = 0.9;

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
  /** Whether a label has room for the wire's name besides its rate. */
  readonly isNamed: boolean;
  readonly scale: number;
}

type Ends = Pick<Flow, 'from' | 'to'>;

/** One chain's actors from left to right. Null if there is no room for wires between them. */
export function layOutLane(
  addresses: readonly string[],
  flows: readonly Ends[],
  room: number,
): LaneLayout | null {
  for (const label of [LABELS.named, LABELS.bare]) {
    const isNamed = label === LABELS.named;
    const tight = layOut(addresses, flows, label, GAP.least, 0);
    if (tight.width <= room) {
      const columns = new Set([...tight.places.values()].map(({ x }) => Math.round(x))).size;
      const gap = Math.min(GAP.most, GAP.least + Math.floor((room - tight.width) / columns));
      return { ...layOut(addresses, flows, label, gap, room), isNamed, scale: 1 };
    }
    if (!isNamed && room / tight.width >= LEAST_SCALE)
      return { ...tight, isNamed, scale: room / tight.width };
  }
  return null;
}

function layOut(
  addresses: readonly string[],
  flows: readonly Ends[],
  label: Size,
  gap: number,
  room: number,
): Omit<LaneLayout, 'isNamed' | 'scale'> {
  const nodeOf = (address: string | null): string =>
    address === null ? CLIENTS.id : addresses.includes(address) ? address : EDGE;
  // A wire that comes from beyond the edge is laid out as if it went there.
  const edges = flows.map(({ from, to }, i) => {
    const isInward = nodeOf(from) === EDGE;
    return { v: nodeOf(isInward ? to : from), w: nodeOf(isInward ? from : to), name: String(i), isInward };
  });
  const graph = new Graph({ multigraph: true }).setGraph({
    rankdir: 'LR',
    nodesep: 10,
    edgesep: 2,
    ranksep: gap,
    marginx: MARGIN.left,
    marginy: MARGIN.top,
  });
  for (const id of addresses) graph.setNode(id, { ...CARD });
  for (const { v, w, name } of edges) {
    if (v === CLIENTS.id) graph.setNode(v, { ...CLIENTS });
    if (w === EDGE) graph.setNode(w, { width: 0, height: 0 });
    graph.setEdge({ v, w, name }, { ...label, labelpos: 'c' });
  }
  // Nothing else may share the edge's rank.
  if (graph.hasNode(EDGE))
    for (const v of graph.sinks() as string[])
      if (v !== EDGE) graph.setEdge({ v, w: EDGE, name: v }, { weight: 0 });
  layout(graph);

  const size = graph.graph() as Size;
  const width = Math.max(room, size.width - (graph.hasNode(EDGE) ? MARGIN.left : 0));
  const boxOf = (id: string): Rectangle => graph.node(id) as Rectangle;
  const placed = edges.map((edge) => graph.edge(edge) as Rectangle & { points: Point[] });
  const courses = edges.map(({ v, w }, i) => {
    const via = placed[i]?.points.slice(1, -1) ?? [];
    return {
      from: boxOf(v),
      to: w === EDGE ? { ...boxOf(w), y: via.at(-1)?.y ?? 0, height: 20 } : boxOf(w),
      via,
    };
  });
  const paths = route(courses, [...graph.nodes().map(boxOf), ...placed]);
  const wires = edges.map(({ w, isInward }, i): Wiring => {
    const points = (paths[i] ?? []).map((point, at, all) =>
      w === EDGE && at === all.length - 1 ? { ...point, x: width } : point,
    );
    return { points: isInward ? points.toReversed() : points, label: placed[i] as Point };
  });
  return { width, height: size.height, places: new Map(graph.nodes().map((id) => [id, boxOf(id)])), wires };
}
