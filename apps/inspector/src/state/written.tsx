import type { Json, PastWrite } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { FoldedJson } from '../parts/json-tree';
import { NumberLink } from '../parts/links';

/** A key's value in a row. Null is no value. */
export function Written({
  value,
  absent = 'deleted',
}: {
  readonly value: Json;
  readonly absent?: string;
}): ReactNode {
  return value === null ? <div className="absent">{absent}</div> : <FoldedJson value={value} />;
}

/** What made a write. */
export function Writer({
  chain,
  write: { key, by, block },
}: {
  readonly chain: string;
  readonly write: PastWrite;
}): ReactNode {
  if (typeof by === 'number') return <NumberLink chain={chain} kind="tx" number={by} isNamed />;
  const link = <NumberLink chain={chain} kind="block" number={block} isNamed />;
  if (by === 'copy') return <>some transaction of {link}</>;
  if (key === '\0pawl/activation') return <>Pawl, as {link} opened</>;
  return (
    <>
      {block === 0 ? 'genesis' : 'migrate or genesis'}, as {link} opened
    </>
  );
}
