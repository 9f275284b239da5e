import type { CSSProperties, ReactNode } from 'react';
import { count } from '../format';
import { numberIn } from '../route';

interface ScrubberProps {
  readonly at: number;
  readonly last: number;
  readonly isLive: boolean;
  readonly stopped: boolean;
  /** Undefined follows the end of the journal. */
  onMove(offset: number | undefined): void;
}

export function Scrubber({ at, last, isLive, stopped, onMove }: ScrubberProps): ReactNode {
  const filled = { '--filled': `${last > 1 ? (100 * (at - 1)) / (last - 1) : 100}%` } as CSSProperties;
  return (
    <section className="panel scrubber" aria-label="Time travel">
      <span className="switch">
        <button aria-label="One event back" disabled={at <= 1} onClick={() => onMove(at - 1)}>
          ←
        </button>
        <button aria-label="One event on" disabled={at >= last} onClick={() => onMove(at + 1)}>
          →
        </button>
      </span>
      <input
        type="range"
        aria-label="Offset"
        min={1}
        max={last}
        value={at}
        style={filled}
        onChange={({ target }) => onMove(target.valueAsNumber)}
      />
      <form action={(form) => onMove(numberIn((form.get('at') as string).replace(/[\s,]/g, '')) ?? at)}>
        <input
          name="at"
          aria-label="Go to offset"
          placeholder={count(at)}
          inputMode="numeric"
          autoComplete="off"
        />
        <span className="faded">of {count(last)}</span>
      </form>
      <button aria-pressed={isLive} onClick={() => onMove(isLive ? at : undefined)}>
        {stopped ? 'Last' : 'Live'}
      </button>
    </section>
  );
}
