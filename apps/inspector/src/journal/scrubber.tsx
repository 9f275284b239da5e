import type { CSSProperties, ReactNode } from 'react';
import { count } from '../format';
import { numberIn } from '../routing/views';

interface ScrubberProps {
  readonly at: number;
  readonly last: number;
  readonly isLive: boolean;
  readonly stopped: boolean;
  /** For the moves that come many in a row. */
  onSlide(offset: number): void;
  /** Undefined follows the end of the journal. */
  onJump(offset: number | undefined): void;
}

export function Scrubber({ at, last, isLive, stopped, onSlide, onJump }: ScrubberProps): ReactNode {
  const filled = { '--filled': `${last > 1 ? (100 * (at - 1)) / (last - 1) : 100}%` } as CSSProperties;
  return (
    <section className="panel scrubber" aria-label="Time travel">
      <span className="switch">
        <button aria-label="One event back" disabled={at <= 1} onClick={() => onSlide(at - 1)}>
          ←
        </button>
        <button aria-label="One event on" disabled={at >= last} onClick={() => onSlide(at + 1)}>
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
        onChange={({ target }) => onSlide(target.valueAsNumber)}
      />
      <form action={(form) => onJump(numberIn(form.get('at') as string) ?? at)}>
        <input
          name="at"
          aria-label="Go to offset"
          placeholder={count(at)}
          inputMode="numeric"
          pattern="[\d\s,]+"
          title="A whole number"
          autoComplete="off"
        />
        <span className="faded">of {count(last)}</span>
      </form>
      <button aria-pressed={isLive} onClick={() => onJump(isLive ? at : undefined)}>
        {stopped ? 'Last' : 'Live'}
      </button>
    </section>
  );
}
