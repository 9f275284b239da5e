import type { ActorDetail } from '@pawl/protocol';
import { useMemo, type ReactNode } from 'react';
import { useKeys } from '../keys';
import { Panel } from '../parts/panel';
import { useSize } from '../parts/use-size';
import { layOutChart, notesOf } from './chart-layout';
import { Level, litClass, type Activity } from './chart-shapes';
import { usePanAndZoom } from './use-pan-and-zoom';

const STEP = 1.25;

type StatechartProps = Pick<ActorDetail, 'chart'> & Activity & { readonly runs: boolean };

/** Any machine, with its active states lit and the transitions that it has lately taken. */
export function Statechart({ chart, runs, ...activity }: StatechartProps): ReactNode {
  const [ref, room] = useSize();
  // The definition comes anew with every answer, and is the same for as long as its id is.
  const diagram = useMemo(() => (room.width > 0 ? layOutChart(chart, room) : null), [chart.id, room]);
  const { scale, zoomBy, fit, viewport } = usePanAndZoom(diagram, room);
  useKeys({ '+': () => zoomBy(STEP), '=': () => zoomBy(STEP), '-': () => zoomBy(1 / STEP), 0: fit });
  const anywhere = notesOf(chart);
  const controls = (
    <>
      {runs ? <Legend /> : <span>The active state is not stored</span>}
      <span className="switch">
        <button aria-label="Zoom out" onClick={() => zoomBy(1 / STEP)}>
          −
        </button>
        <button aria-label="Zoom in" onClick={() => zoomBy(STEP)}>
          +
        </button>
        <button onClick={fit}>Fit</button>
      </span>
    </>
  );
  return (
    <Panel title="Statechart" className="statechart" aside={controls}>
      <div ref={ref} className="room">
        <div
          className="viewport"
          tabIndex={0}
          role="group"
          aria-label={`The statechart of ${chart.name}`}
          {...viewport}
        >
          {diagram && (
            <svg
              viewBox={`0 0 ${diagram.width} ${diagram.height}`}
              width={diagram.width * scale}
              height={diagram.height * scale}
            >
              <Level diagram={diagram} {...activity} />
            </svg>
          )}
        </div>
      </div>
      {anywhere.length > 0 && (
        <p className="anywhere">
          In any state
          {anywhere.map((line) => (
            <code key={line.id ?? line.text} className={litClass(line, activity)}>
              {line.text}
            </code>
          ))}
        </p>
      )}
    </Panel>
  );
}

function Legend(): ReactNode {
  return (
    <span className="legend">
      <i className="swatch active" /> active
      <i className="swatch taken" /> taken in the last 3 s
    </span>
  );
}
