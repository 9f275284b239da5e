import type { Inspection } from '@pawl/inspection';
import { optional, required, type Parameter, type QueryTo, type QuestionName } from '@pawl/protocol';
import type { Route } from '../../http/route';
import { INSPECTOR_PATH } from './link';
import { local } from './local';

type KindOf<Value> = Value extends number ? 'count' : Value extends boolean ? 'flag' : 'text';
type ParametersFor<Query> = {
  readonly [Name in keyof Query]-?: Parameter<
    KindOf<NonNullable<Query[Name]>>,
    undefined extends Query[Name] ? false : true
  >;
};
/** The overview has a route of its own. */
type Guarded = Exclude<QuestionName, 'overview'>;

const [text, count] = [required('text', 'Text.'), required('count', 'A number.')];
const [anyText, anyCount] = [optional('text', 'Text.'), optional('count', 'A number.')];
const flag = optional('flag', 'A flag.');
const chain = text;

const PARAMETERS: { readonly [Name in Guarded]: ParametersFor<QueryTo<Name>> } = {
  actor: { address: text },
  events: {
    before: anyCount,
    floor: anyCount,
    from: anyCount,
    chain: anyText,
    actor: anyText,
    type: anyText,
  },
  moment: { offset: count, whole: flag },
  archive: { chain, below: anyCount },
  chain: { chain, blocks: anyCount, batches: anyCount },
  journey: { chain, tx: text },
  ids: { chain, start: count, end: count },
  roots: { chain, below: anyCount },
  witnesses: { chain },
  keys: { chain, prefix: anyText, from: anyText, flat: flag },
  value: { chain, key: text },
  queries: { chain },
  history: { chain, key: text, block: anyCount, index: anyCount, whole: flag },
  writes: { chain, tx: count, from: anyCount },
  before: { chain, tx: count, positions: text, block: count, index: count },
  mempool: { chain, id: anyText, from: anyCount },
  timers: { chain, from: anyText },
  inbox: { chain },
  find: { chain: anyText, text, list: anyCount, below: anyCount },
};

/** Questions take turns with the node's other large reads, under the same limits. */
export function questionRoutes(current: () => Inspection): Route[] {
  return Object.entries(PARAMETERS).map(([name, parameters]) => ({
    ...local(`${INSPECTOR_PATH}api/${name}`, parameters, (_, query) =>
      current()[name as Guarded](query as never),
    ),
    access: 'local-read-all',
    large: true,
  }));
}
