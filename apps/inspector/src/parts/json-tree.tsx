import { printable, type Json } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { clockOrDay, count, counted } from '../format';
import { LongText } from './long-text';
import { TakeAway } from './take-away';

const ENTRIES_AT_A_TIME = 100;

export function isBranch(value: Json | undefined): value is Exclude<Json, string | number | boolean | null> {
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
}

/** A value as one piece of JSON. */
export function Leaf({ value }: { readonly value: Json }): ReactNode {
  return (
    <LongText className={`leaf ${value === null ? 'null' : typeof value}`} text={JSON.stringify(value)} />
  );
}

interface TreeProps {
  readonly value: Json;
  /** How many levels below the first start open. */
  readonly depth?: number;
}

/** What is closed is not rendered, so a large value costs little. */
export function JsonTree({ value, depth = 1 }: TreeProps): ReactNode {
  const [shown, setShown] = useState(ENTRIES_AT_A_TIME);
  const entries = isBranch(value) ? Object.entries<Json>(value) : [];
  return (
    <div className="json">
      {entries.length === 0 && <Leaf value={value} />}
      {entries.slice(0, shown).map(([name, item]) => (
        <Entry key={name} name={name} value={item} isOpen={depth > 0} depth={depth - 1} />
      ))}
      {entries.length > shown && (
        <button className="small" onClick={() => setShown(4 * shown)}>
          {count(entries.length - shown)} more
        </button>
      )}
    </div>
  );
}

/** A value for a row of a table: one line, until it is opened. */
export function FoldedJson({ value }: { readonly value: Json }): ReactNode {
  return (
    <div className="json">
      {isBranch(value) ? <Entry value={value} isOpen={false} depth={1} /> : <Leaf value={value} />}
    </div>
  );
}

export function TakeJson({
  what,
  file,
  value,
}: {
  readonly what: string;
  readonly file: string;
  readonly value: Json;
}): ReactNode {
  return <TakeAway what={what} file={file} text={() => JSON.stringify(value, null, 2)} />;
}

interface EntryProps extends Required<TreeProps> {
  readonly name?: string;
  readonly isOpen: boolean;
}

function Entry({ name, value, isOpen, depth }: EntryProps): ReactNode {
  const [open, setOpen] = useState(isOpen);
  const key = name !== undefined && <span className="key">{printable(name)}</span>;
  if (!isBranch(value)) {
    return (
      <div className="entry">
        {key}
        <Leaf value={value} />
        {isTime(name ?? '', value) && <span className="faded">{clockOrDay(value)}</span>}
      </div>
    );
  }
  return (
    <details open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="entry">
        {key}
        {(!open || !key) && <span className="preview">{preview(value)}</span>}
      </summary>
      {open && <JsonTree value={value} depth={depth} />}
    </details>
  );
}

/** Unix milliseconds, between the years 2001 and 2286. */
function isTime(name: string, value: Json): value is number {
  return /time|deadline|^at$|till$/i.test(name) && typeof value === 'number' && value >= 1e12 && value < 1e13;
}

function preview(value: Json & object): string {
  if (Array.isArray(value)) return counted(value.length, 'item');
  const entries = Object.entries<Json>(value).slice(0, 8);
  return printable(entries.map(([name, item]) => `${name.slice(0, 40)}: ${brief(item)}`).join(', '));
}

/** A block or batch goes by its number. */
function brief(value: Json): string {
  if (typeof value === 'string') return value.length > 16 ? `${value.slice(0, 8)}…` : value;
  if (!isBranch(value)) return JSON.stringify(value);
  if (Array.isArray(value)) return '[…]';
  const { number } = value as Record<string, Json>;
  return typeof number === 'number' ? `#${number}` : '{…}';
}
