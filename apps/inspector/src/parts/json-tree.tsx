import { printable, type Json } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { clock, count, counted } from '../format';

const ENTRIES_AT_A_TIME = 100;
const MAX_CHARACTERS = 2000;

export function isBranch(value: Json | undefined): value is Exclude<Json, string | number | boolean | null> {
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
}

/** A value on one line. Anyone may have written it, so what could hide or reorder text is shown as an escape. */
export function Leaf({ value }: { readonly value: Json }): ReactNode {
  const whole = JSON.stringify(value);
  const text = printable(whole.length > MAX_CHARACTERS ? `${whole.slice(0, MAX_CHARACTERS)}…` : whole);
  return (
    <span
      className={`leaf ${value === null ? 'null' : typeof value}`}
      title={text.length > 30 ? text : undefined}
    >
      {text}
    </span>
  );
}

/** `depth` levels start open. What is closed is not rendered, so a large value costs little. */
export function JsonTree({ value, depth = 1 }: { readonly value: Json; readonly depth?: number }): ReactNode {
  const [shown, setShown] = useState(ENTRIES_AT_A_TIME);
  const entries = isBranch(value) ? Object.entries<Json>(value) : [];
  return (
    <div className="json">
      {entries.length === 0 && <Leaf value={value} />}
      {entries.slice(0, shown).map(([name, item]) => (
        <Entry key={name} name={name} value={item} depth={depth} />
      ))}
      {entries.length > shown && (
        <button onClick={() => setShown(shown + ENTRIES_AT_A_TIME)}>
          {count(entries.length - shown)} more
        </button>
      )}
    </div>
  );
}

function Entry({
  name,
  value,
  depth,
}: {
  readonly name: string;
  readonly value: Json;
  readonly depth: number;
}): ReactNode {
  const [open, setOpen] = useState(depth > 0);
  const key = <span className="key">{printable(name)}</span>;
  if (!isBranch(value)) {
    return (
      <div className="entry">
        {key}
        <Leaf value={value} />
        {isTime(name, value) && <span className="faded">{clock(value)}</span>}
      </div>
    );
  }
  return (
    <details open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="entry">
        {key}
        {!open && <span className="leaf null">{preview(value)}</span>}
      </summary>
      {open && <JsonTree value={value} depth={depth - 1} />}
    </details>
  );
}

/** Unix milliseconds, between the years 2001 and 2286. */
function isTime(name: string, value: Json): value is number {
  return /time|deadline/i.test(name) && typeof value === 'number' && value >= 1e12 && value < 1e13;
}

function preview(value: Json & object): string {
  if (Array.isArray(value)) return counted(value.length, 'item');
  const entries = Object.entries<Json>(value).slice(0, 8);
  return printable(entries.map(([name, item]) => `${name.slice(0, 40)} ${brief(item)}`).join(' · '));
}

/** A block or batch goes by its number. */
function brief(value: Json): string {
  if (typeof value === 'string') return value.length > 16 ? `${value.slice(0, 8)}…` : value;
  if (!isBranch(value)) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.length}]`;
  const { number } = value as Record<string, Json>;
  return typeof number === 'number' ? `#${number}` : '{…}';
}
