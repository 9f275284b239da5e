import type { Size } from './use-size';

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** By its centre. */
export type Rectangle = Point & Size;

export interface Course {
  readonly from: Rectangle;
  readonly to: Rectangle;
  /** Where the layout has it pass each rank on the way. */
  readonly via: readonly Point[];
}

export const PORT_SPACING = 10;
const HUB_LINES = 4;

/**
 * Turns the courses of a left-to-right layout into lines that leave and meet boxes square on, each at a port of
 * its own, and that change level only in the gaps between ranks, where no box or label is in the way.
 */
export function route(courses: readonly Course[], obstacles: readonly Rectangle[]): Point[][] {
  const ends = courses.flatMap(({ from, to, via }) => [
    { box: from, next: via[0] ?? to },
    { box: to, next: via.at(-1) ?? from },
  ]);
  const ports = ends.map((end): Point => {
    const { box, next } = end;
    const side = Math.sign(next.x - box.x);
    const sharing = ends.filter((other) => other.box === box && Math.sign(other.next.x - box.x) === side);
    sharing.sort((a, b) => a.next.y - b.next.y);
    const spacing = Math.min(PORT_SPACING, (box.height - PORT_SPACING) / sharing.length);
    const spread = box.y + (sharing.indexOf(end) - (sharing.length - 1) / 2) * spacing;
    const y = sharing.every((each) => Math.abs(each.next.y - box.y) < box.height / 2 - 4) ? next.y : spread;
    return { x: box.x + (side * box.width) / 2, y };
  });

  return courses.map(({ from, to, via }, i) => {
    const [start, end] = ports.slice(2 * i) as [Point, Point];
    const stops = [{ x: from.x, y: start.y }, ...via, { x: to.x, y: end.y }];
    const bends = stops.flatMap((stop, at) => {
      const last = stops[at - 1];
      if (!last || Math.abs(last.y - stop.y) < 0.5) return [];
      const [a, b] = gapBetween(last.x, stop.x, obstacles);
      return [
        { x: a, y: last.y },
        { x: b, y: stop.y },
      ];
    });
    return [start, ...bends, end];
  });
}

/** A box that many lines meet, if nothing else is in its rank, grows across to where they all meet it straight. */
export function stretched(
  box: Rectangle,
  boxes: readonly Rectangle[],
  courses: readonly Course[],
): Rectangle {
  const levels = courses.flatMap(({ from, to, via }) =>
    from === box ? via.slice(0, 1) : to === box ? via.slice(-1) : [],
  );
  const inRank = [...boxes, ...courses.flatMap(({ via }) => via)].filter(({ x }) => Math.abs(x - box.x) < 1);
  if (levels.length < HUB_LINES || inRank.length > 1) return box;
  const top = Math.min(box.y - box.height / 2, ...levels.map(({ y }) => y - PORT_SPACING));
  const bottom = Math.max(box.y + box.height / 2, ...levels.map(({ y }) => y + PORT_SPACING));
  return { ...box, y: (top + bottom) / 2, height: bottom - top };
}

/** The free stretch between two neighbouring ranks, from the first's side to the second's. */
function gapBetween(first: number, second: number, obstacles: readonly Rectangle[]): [number, number] {
  const sign = Math.sign(second - first);
  const reachAt = (rank: number): number =>
    Math.max(0, ...obstacles.filter(({ x }) => Math.abs(x - rank) < 1).map(({ width }) => width / 2));
  // A little is left straight at each end, for an arrowhead.
  return [first + sign * (reachAt(first) + 3), second - sign * (reachAt(second) + 5)];
}

/** An SVG path that is level at every point, or else upright at every point. */
export function curveThrough(points: readonly Point[], upright = false): string {
  return points
    .map(({ x, y }, i) => {
      const last = points[i - 1];
      if (!last) return `M${x} ${y}`;
      const [midX, midY] = [(last.x + x) / 2, (last.y + y) / 2];
      return upright
        ? `C${last.x} ${midY} ${x} ${midY} ${x} ${y}`
        : `C${midX} ${last.y} ${midX} ${y} ${x} ${y}`;
    })
    .join('');
}
