import type { Json } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { isBranch, JsonTree, TakeJson } from './json-tree';
import { Panel } from './panel';

/** How many levels below the first start open. */
const DEPTH = 2;

interface JsonPanelProps {
  readonly title: string;
  readonly value: Json;
  /** What the value is, and the name of its file. */
  readonly what: string;
  readonly file: string;
  readonly aside?: ReactNode;
}

const isDeeperThan = (value: Json, levels: number): boolean =>
  isBranch(value) &&
  (levels === 0 || Object.values<Json>(value).some((item) => isDeeperThan(item, levels - 1)));

/** A value that has a panel to itself. */
export function JsonPanel({ title, aside, ...taken }: JsonPanelProps): ReactNode {
  const [isWhole, setIsWhole] = useState(false);
  const controls = (
    <>
      {aside}
      {isDeeperThan(taken.value, DEPTH + 1) && (
        <button className="small" aria-expanded={isWhole} onClick={() => setIsWhole(!isWhole)}>
          {isWhole ? 'Fold' : 'Unfold all'}
        </button>
      )}
      <TakeJson {...taken} />
    </>
  );
  return (
    <Panel title={title} aside={controls}>
      <div className="sideways">
        <JsonTree key={String(isWhole)} value={taken.value} depth={isWhole ? Infinity : DEPTH} />
      </div>
    </Panel>
  );
}
