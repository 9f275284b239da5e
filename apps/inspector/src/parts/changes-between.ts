import type { Json } from '@pawl/protocol';

export interface Change {
  readonly path: string;
  /** Undefined where there was nothing, or is nothing any more. */
  readonly before: Json | undefined;
  readonly after: Json | undefined;
}

type Branch = Readonly<Record<string, Json>>;

const branchOf = (value: Json | undefined): Branch | null =>
  typeof value === 'object' && value !== null ? (value as Branch) : null;

const fieldOf = (branch: Branch | null, key: string): Json | undefined =>
  branch && Object.hasOwn(branch, key) ? branch[key] : undefined;

/** The innermost values that differ. An item of a list goes by its `name`, if it has one. */
export function changesBetween(before: Json | undefined, after: Json | undefined, path = ''): Change[] {
  const [from, to] = [branchOf(before), branchOf(after)];
  const keys = [...new Set([...Object.keys(from ?? {}), ...Object.keys(to ?? {})])];
  const isAlike = (before ?? null) === null || (from !== null && Array.isArray(from) === Array.isArray(to));
  if (keys.length === 0 || !to || !isAlike)
    return JSON.stringify(before) === JSON.stringify(after) ? [] : [{ path, before, after }];
  return keys.flatMap((key) => {
    const name = Array.isArray(after) ? branchOf(to[key])?.name : undefined;
    const step = Array.isArray(after) ? `[${typeof name === 'string' ? name : key}]` : `${path && '.'}${key}`;
    return changesBetween(fieldOf(from, key), fieldOf(to, key), path + step);
  });
}
