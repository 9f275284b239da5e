import { printable } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { count } from '../format';
import { TakeAway } from './take-away';

const MAX_CHARACTERS = 2000;

interface LongTextProps {
  readonly text: string;
  readonly className?: string;
}

/** Anyone's text. What could hide or reorder it is shown as an escape, and a long one is cut until it is asked for. */
export function LongText({ text, className }: LongTextProps): ReactNode {
  const [isWhole, setIsWhole] = useState(false);
  if (text.length <= MAX_CHARACTERS) return <span className={className}>{printable(text)}</span>;
  return (
    <span className={className}>
      {isWhole ? printable(text) : `${printable(text.slice(0, MAX_CHARACTERS))}…`}
      <span className="actions">
        <button className="small" aria-expanded={isWhole} onClick={() => setIsWhole(!isWhole)}>
          {isWhole ? 'Show less' : `Show all ${count(text.length)} characters`}
        </button>
        <TakeAway what="this text" file="text.txt" text={() => text} />
      </span>
    </span>
  );
}

/** Lines of text that keep their breaks, such as a signed note. */
export function Lines({ text }: { readonly text: string }): ReactNode {
  return <pre tabIndex={0}>{text.replace(/[^\n\t]+/g, printable)}</pre>;
}
