// Every view, and what its address may hold. All that the page shows follows from `#/view/subject?query`.

interface Kind<Value> {
  /** Ends the sentence "It must be …". */
  readonly expected: string;
  read(text: string): Value | undefined;
}

const text: Kind<string> = { expected: 'text', read: (given) => given };
const whole: Kind<number> = {
  expected: 'a whole number',
  read: (given) => (/^\d{1,15}$/.test(given) ? Number(given) : undefined),
};
const flag: Kind<true> = { expected: 'true', read: (given) => given === 'true' || undefined };
const blockName: Kind<number | 'latest' | 'pending'> = {
  expected: 'a whole number, latest or pending',
  read: (given) => (given === 'latest' || given === 'pending' ? given : whole.read(given)),
};

/** A view's `chain` or `address`, if it comes first, is the subject. */
const VIEWS = {
  system: {},
  actors: { address: text },
  journal: { at: whole, before: whole, from: whole, chain: text, actor: text, type: text },
  node: {},
  search: { chain: text, q: text },

  chains: {
    chain: text,
    block: blockName,
    batch: whole,
    tx: text,
    /** The lists of a chain, below these numbers. */
    blocks: whole,
    batches: whole,
    /** Of a block or batch: the first index that is listed. */
    from: whole,
    reverted: flag,
    /** How many keys of a block's diff, or of a transaction's writes, are left out. */
    writes: whole,
  },
  state: {
    chain: text,
    prefix: text,
    from: text,
    flat: flag,
    key: text,
    /** A key's writes before this place, and with `all` every one of them in that block. */
    block: whole,
    index: whole,
    all: flag,
  },
  queries: { chain: text, name: text, args: text },
  mempool: { chain: text, id: text, from: whole },
  timers: { chain: text, from: text },
  inbox: { chain: text },
  roots: { chain: text, below: whole },
  witnesses: { chain: text },
  mirror: { chain: text },
  archive: { chain: text, below: whole },
} as const;

export type View = keyof typeof VIEWS;
type Kinds<V extends View> = (typeof VIEWS)[V];
export type Params<V extends View> = {
  readonly [Name in keyof Kinds<V>]?: Kinds<V>[Name] extends Kind<infer Value> ? Value : never;
};
export type Route = { [V in View]: { readonly view: V; readonly params: Params<V> } }[View];
/** An address that names no view, and why. */
export type BadRoute = { readonly view: null; readonly problem: string; readonly back: string };

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

/** It leaves out what is undefined, false or empty. */
export function searchOf(query: Query): string {
  const given = Object.entries(query).filter(
    ([, value]) => value !== undefined && value !== false && value !== '',
  );
  const search = String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
  return search && `?${search}`;
}

function subjectOf(view: View): string | undefined {
  const [first] = Object.keys(VIEWS[view]);
  return first === 'chain' || first === 'address' ? first : undefined;
}

export function linkTo<V extends View>(view: V, params: Params<V> = {}): string {
  const { [subjectOf(view) ?? '']: subject, ...query } = params as Query;
  return `#/${view}${subject === undefined ? '' : `/${subject}`}${searchOf(query)}`;
}

export function parseRoute(hash: string): Route | BadRoute {
  const [, name = '', subject = '', search = ''] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  const view = (name || 'system') as View;
  if (!Object.hasOwn(VIEWS, view))
    return { view: null, problem: `There is no view named "${name}".`, back: linkTo('system') };

  const kinds: Readonly<Record<string, Kind<unknown>>> = VIEWS[view];
  const subjectName = subjectOf(view);
  const bad = (problem: string): BadRoute => ({
    view: null,
    problem,
    back: `#/${view}${subjectName && subject ? `/${subject}` : ''}`,
  });
  if (subject && !subjectName) return bad(`The ${view} view has no part named "${subject}".`);
  const params: Record<string, unknown> = subject ? { [subjectName as string]: subject } : {};
  for (const [param, given] of new URLSearchParams(search)) {
    const kind = Object.hasOwn(kinds, param) ? kinds[param] : undefined;
    if (!kind) return bad(`The ${view} view takes no "${param}".`);
    if (param in params) return bad(`The address has "${param}" twice.`);
    if (given === '') continue;
    params[param] = kind.read(given);
    if (params[param] === undefined)
      return bad(`In the address, ${param} must be ${kind.expected}, not "${given}".`);
  }
  return { view, params };
}

/** A number as people type it, with commas or spaces between its digits. */
export function numberIn(typed: string): number | undefined {
  return whole.read(typed.replace(/[\s,]/g, ''));
}
