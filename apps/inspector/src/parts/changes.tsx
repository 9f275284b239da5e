import { isHash, printable, type Json } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { count, shortHash } from '../format';
import { changesBetween } from './changes-between';
import { Leaf } from './json-tree';

const AT_A_TIME = 50;

/** The fields in which two values differ, each with its old and its new value. */
export function Changes({
  before,
  after,
  label,
}: {
  readonly before: Json;
  readonly after: Json;
  readonly label: string;
}): ReactNode {
  const [shown, setShown] = useState(AT_A_TIME);
  const changes = changesBetween(before, after);
  if (changes.length === 0) return <p className="faded">Nothing changed.</p>;
  return (
    <div className="changes mono" role="group" aria-label={label}>
      {changes.slice(0, shown).map(({ path, before, after }, i) => (
        <div key={i}>
          <span className="key">{printable(path)}</span>
          <span>
            {before !== undefined && (
              <del>
                <Brief value={before} />
              </del>
            )}
          </span>
          <span>
            {after !== undefined && (
              <ins>
                <Brief value={after} />
              </ins>
            )}
          </span>
        </div>
      ))}
      {changes.length > shown && (
        <button className="small" onClick={() => setShown(4 * shown)}>
          {count(changes.length - shown)} more
        </button>
      )}
    </div>
  );
}

/** That a hash differs says enough, and two whole ones would not fit on a line. */
function Brief({ value }: { readonly value: Json }): ReactNode {
  return typeof value === 'string' && isHash(value) ? (
    <span title={value}>{shortHash(value)}</span>
  ) : (
    <Leaf value={value} />
  );
}
