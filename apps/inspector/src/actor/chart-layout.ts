import { Graph, layout } from '@dagrejs/dagre';
import type { ChartState } from '@pawl/protocol';
import { PORT_SPACING, route, stretched, type Course, type Point, type Rectangle } from '../parts/wires';
import type { Size } from '../parts/use-size';

export const LINE_HEIGHT = 15;
export const BOX = { padding: 11, title: 30 };
/** The room beside an initial state, for the dot that marks it. */
export const START_WIDTH = 22;

export interface Line {
  /** The transition that it stands for, if any. */
  readonly id?: string;
  readonly text: string;
}

export interface Arrow {
  readonly points: readonly Point[];
  readonly lines: readonly Line[];
  readonly label: Point;
}

/** A state, placed within its parent. */
export interface Box extends Point, Size {
  readonly state: ChartState;
  /** Its I/O, and the transitions that do not leave it. */
  readonly notes: readonly Line[];
  readonly inside: (Diagram & Point) | null;
}

export interface Diagram extends Size {
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
  readonly initial: string | null;
  /** Whether it runs from top to bottom. */
  readonly upright: boolean;
}

type Direction = 'LR' | 'TB';

/** Of the ways to turn the machine and its nested states, the one that can be shown largest. */
export function layOutChart(machine: ChartState, room: Size): Diagram {
  const turns: Direction[] = ['LR', 'TB'];
  const scale = ({ width, height }: Size): number => Math.min(1, room.width / width, room.height / height);
  return turns
    .flatMap((outer) => turns.map((inner) => layOut(machine, outer, inner)))
    .reduce((best, next) => (scale(next) > scale(best) ? next : best));
}

function within(state: ChartState): ChartState[] {
  return [state, ...state.states.flatMap(within)];
}

/** The transitions of a state that lead nowhere, or to a state inside it. */
export function notesOf(state: ChartState): Line[] {
  const notes = state.transitions.flatMap((transition) => {
    const targets = within(state).filter(({ id }) => transition.targets.includes(id));
    if (targets.length < transition.targets.length) return [];
    return [{ id: transition.id, text: [transition.label, ...targets.map(({ name }) => name)].join(' → ') }];
  });
  return [...state.invokes.map((name) => ({ text: `${name}()` })), ...notes];
}

/** Each level is a graph of its own, in which a nested state is one node. */
function layOut(parent: ChartState, rankdir: Direction, inner: Direction): Diagram {
  const upright = rankdir === 'TB';
  const edges = edgesBetween(parent.states);
  const boxes = parent.states.map((state) => {
    const box = measure(state, inner);
    // All of a box's arrows may meet it on one side.
    const breadth =
      PORT_SPACING * edges.filter(({ from, to }) => from === state.id || to === state.id).length;
    return upright
      ? { ...box, width: Math.max(box.width, breadth) }
      : { ...box, height: Math.max(box.height, breadth) };
  });
  const graph = new Graph().setGraph({ rankdir, nodesep: 14, edgesep: 10, ranksep: 48, marginy: 4 });
  // Cycles are broken from the first node on, which puts the initial state in the first rank.
  if (parent.initial) graph.setNode(parent.initial, {});
  for (const { state, width, height } of boxes) graph.setNode(state.id, { width, height });
  for (const { from, to, lines } of edges)
    graph.setEdge(from, to, { width: widthOf(lines) + 4, height: lines.length * LINE_HEIGHT, labelpos: 'c' });
  layout(graph);

  const turn = ({ x, y, width, height }: Rectangle): Rectangle =>
    upright ? { x: y, y: x, width: height, height: width } : { x, y, width, height };
  const turnPoint = (point: Point): Point => turn({ ...point, width: 0, height: 0 });
  const placed = edges.map(({ from, to }) => graph.edge(from, to) as Rectangle & { points: Point[] });
  const coursesAmong = (among: ReadonlyMap<string, Rectangle>): Course[] =>
    edges.map(({ from, to }, i) => ({
      from: among.get(from) as Rectangle,
      to: among.get(to) as Rectangle,
      via: placed[i]?.points.slice(1, -1).map(turnPoint) ?? [],
    }));
  const plain = new Map(graph.nodes().map((id) => [id, turn(graph.node(id) as Rectangle)]));
  const [rectangles, courses] = [[...plain.values()], coursesAmong(plain)];
  const nodes = new Map(Array.from(plain, ([id, box]) => [id, stretched(box, rectangles, courses)]));
  const paths = route(coursesAmong(nodes), [...nodes.values(), ...placed.map(turn)]);

  const { width, height } = graph.graph() as Size;
  return {
    width: width + START_WIDTH,
    height,
    upright,
    initial: parent.initial,
    boxes: boxes.map((box) => {
      const { x, y, width, height } = turn(nodes.get(box.state.id) as Rectangle);
      return { ...box, x: x - width / 2, y: y - height / 2, width, height };
    }),
    arrows: edges.map(({ lines }, i) => ({
      lines,
      points: paths[i]?.map(turnPoint) ?? [],
      label: placed[i] as Point,
    })),
  };
}

function measure(state: ChartState, direction: Direction): Omit<Box, keyof Point> {
  const notes = notesOf(state);
  const diagram = state.states.length > 0 ? layOut(state, direction, direction) : null;
  const top = BOX.title + (notes.length > 0 ? notes.length * LINE_HEIGHT + 2 : 0);
  const width = Math.max(textWidth(state.name, '600 13px'), widthOf(notes), diagram?.width ?? 0, 40);
  return {
    state,
    notes,
    width: width + 2 * BOX.padding,
    height: top + (diagram ? diagram.height + BOX.padding : 0),
    inside: diagram && { ...diagram, x: BOX.padding, y: top },
  };
}

/** One edge for each pair of siblings. A transition from or to a state deeper down names that state. */
function edgesBetween(siblings: readonly ChartState[]): { from: string; to: string; lines: Line[] }[] {
  return siblings.flatMap((from) =>
    siblings.flatMap((to) => {
      const lines = within(from).flatMap((source) =>
        source.transitions.flatMap((transition) => {
          const target = within(to).find(({ id }) => transition.targets.includes(id));
          if (!target || from === to) return [];
          const text = `${source === from ? '' : `${source.name}: `}${transition.label}${target === to ? '' : ` → ${target.name}`}`;
          return wrap(text).map((part) => ({ id: transition.id, text: part }));
        }),
      );
      return lines.length > 0 ? [{ from: from.id, to: to.id, lines }] : [];
    }),
  );
}

function wrap(text: string): string[] {
  return (text.match(/\S.{0,17}(?=\s|$)|\S+/g) ?? []).map((part) => part.trim());
}

export function widthOf(lines: readonly Line[]): number {
  return Math.max(0, ...lines.map(({ text }) => textWidth(text, '12px')));
}

const ruler = document.createElement('canvas').getContext('2d') as CanvasRenderingContext2D;

function textWidth(text: string, font: string): number {
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return Math.ceil(ruler.measureText(text).width);
}
