import type { Sample } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { clock, compact, count, duration } from '../format';

interface MeterProps {
  readonly samples: readonly Sample[];
  /** How many samples the full width stands for. */
  readonly slots: number;
}

export function Throughput(props: MeterProps): ReactNode {
  return (
    <Meter
      {...props}
      title="Throughput"
      lines={[({ txsPerSecond }) => txsPerSecond]}
      scale={compact}
      reading={({ txsPerSecond }) => [count(txsPerSecond), 'tx/s']}
    />
  );
}

export function CommitLatency(props: MeterProps): ReactNode {
  return (
    <Meter
      {...props}
      title="Commit latency"
      lines={[({ commitMs }) => commitMs?.median ?? 0, ({ commitMs }) => commitMs?.max ?? 0]}
      scale={duration}
      reading={({ commitMs }) =>
        commitMs ? [compact(commitMs.median), `ms · max ${compact(commitMs.max)}`] : ['–', 'no commits']
      }
    />
  );
}

export function EventRate(props: MeterProps): ReactNode {
  return (
    <Meter
      {...props}
      title="Journal"
      lines={[({ eventsPerSecond }) => eventsPerSecond]}
      scale={compact}
      reading={({ eventsPerSecond }) => [count(eventsPerSecond), 'events/s']}
    />
  );
}

interface Reading extends MeterProps {
  readonly title: string;
  /** The first is filled, and any others are faint. */
  readonly lines: readonly ((sample: Sample) => number)[];
  scale(value: number): string;
  reading(sample: Sample): [value: string, unit: string];
}

/** A figure and its history. It reads the sample under the pointer, or else the last. */
function Meter({ title, samples, slots, lines, scale, reading }: Reading): ReactNode {
  const [pointedAt, setPointedAt] = useState<number | null>(null);
  const firstSlot = slots - samples.length;
  const pointed = pointedAt === null ? undefined : samples[pointedAt - firstSlot];
  const sample = pointed ?? samples.at(-1);
  const [value, unit] = sample ? reading(sample) : ['–', ''];
  const peak = Math.max(0, ...lines.flatMap((line) => samples.map(line)));
  const paths = lines.map((line) =>
    samples
      .map((each, i) => `${firstSlot + i} ${(100 - (96 * line(each)) / (peak || 1)).toFixed(1)}`)
      .join('L'),
  );
  return (
    <section className="panel meter" aria-label={title}>
      <h2>{title}</h2>
      <small>
        {pointed ? clock(pointed.time).slice(0, 8) : `${slots} s`}
        {!pointed && peak > 0 && ` · peak ${scale(peak)}`}
      </small>
      <p>
        <b>{value}</b> {unit}
      </p>
      <svg
        viewBox={`0 0 ${slots - 1} 101`}
        preserveAspectRatio="none"
        aria-hidden
        onPointerLeave={() => setPointedAt(null)}
        onPointerMove={({ clientX, currentTarget }) => {
          const { left, width } = currentTarget.getBoundingClientRect();
          setPointedAt(Math.round(((clientX - left) / width) * (slots - 1)));
        }}
      >
        <path className="axis" d={`M0 100H${slots}`} />
        {samples.length > 0 && <path className="area" d={`M${firstSlot} 100L${paths[0]}V100Z`} />}
        {paths.map(
          (path, i) => path && <path key={i} className={i === 0 ? 'line' : 'faint'} d={`M${path}`} />,
        )}
        {pointed && <path className="faint" d={`M${pointedAt} 0V100`} />}
      </svg>
    </section>
  );
}
