import type { ActorDetail } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { curveThrough, type Point } from '../parts/wires';
import { BOX, LINE_HEIGHT, START_WIDTH, widthOf } from './chart-layout';
import type { Arrow, Box, Diagram, Line } from './chart-layout';

export type Activity = Pick<ActorDetail, 'active' | 'taken'>;

/** A dot, and an arrow from it that ends at the origin. */
const START_MARK = 'M-21 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0M-15 0h9v-2.5L-1 0-6 2.5V0';

export function litClass({ id }: Line, { taken }: Activity): string | undefined {
  return id !== undefined && taken[id] ? 'taken' : undefined;
}

export function Level({
  diagram: { boxes, arrows, initial, upright },
  ...activity
}: { readonly diagram: Diagram } & Activity): ReactNode {
  return (
    <g transform={`translate(${START_WIDTH})`}>
      {arrows.map((arrow, i) => (
        <ArrowPath key={i} arrow={arrow} upright={upright} {...activity} />
      ))}
      {arrows.map((arrow, i) => (
        <ArrowLabel key={i} arrow={arrow} {...activity} />
      ))}
      {boxes.map((box) => (
        <StateBox key={box.state.id} box={box} isInitial={box.state.id === initial} {...activity} />
      ))}
    </g>
  );
}

function StateBox({
  box,
  isInitial,
  ...activity
}: { readonly box: Box; readonly isInitial: boolean } & Activity): ReactNode {
  const { state, x, y, width, height, notes, inside } = box;
  const isActive = activity.active.includes(state.id);
  const top = inside ? 0 : (height - BOX.title - notes.length * LINE_HEIGHT) / 2;
  return (
    <g
      className={inside ? 'state nested' : 'state'}
      transform={`translate(${x} ${y})`}
      role="group"
      aria-label={state.name}
      aria-current={isActive || undefined}
    >
      {isInitial && <path className="start" transform={`translate(0 ${height / 2})`} d={START_MARK} />}
      <rect width={width} height={height} rx={inside ? 10 : 7} />
      <text className="name" x={inside ? BOX.padding : width / 2} y={top + 19.5}>
        {state.name}
      </text>
      {notes.map((line, i) => (
        <text
          key={i}
          className={litClass(line, activity)}
          x={inside ? BOX.padding : width / 2}
          y={top + BOX.title + 6 + i * LINE_HEIGHT}
        >
          {line.text}
        </text>
      ))}
      {inside && (
        <g transform={`translate(${inside.x} ${inside.y})`}>
          <Level diagram={inside} {...activity} />
        </g>
      )}
    </g>
  );
}

function ArrowPath({
  arrow: { points, lines },
  upright,
  ...activity
}: { readonly arrow: Arrow; readonly upright: boolean } & Activity): ReactNode {
  const [before, tip] = points.slice(-2) as [Point, Point];
  const degrees = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  return (
    <g className={lines.some((line) => litClass(line, activity)) ? 'arrow taken' : 'arrow'}>
      <path d={curveThrough(points, upright)} />
      <polygon points="0,0 -7,-3.2 -7,3.2" transform={`translate(${tip.x} ${tip.y}) rotate(${degrees})`} />
    </g>
  );
}

function ArrowLabel({
  arrow: { lines, label },
  ...activity
}: { readonly arrow: Arrow } & Activity): ReactNode {
  if (lines.length === 0) return null;
  const [width, height] = [widthOf(lines) + 4, lines.length * LINE_HEIGHT];
  return (
    <g className="label" transform={`translate(${label.x} ${label.y - height / 2})`}>
      <rect x={-width / 2} width={width} height={height} rx={4} />
      {lines.map((line, i) => (
        <text key={i} className={litClass(line, activity)} y={11 + i * LINE_HEIGHT}>
          {line.text}
        </text>
      ))}
    </g>
  );
}
