import type { OptionalHook } from '@pawl/actors';
import type { App } from '../define-app';
import type { AppTraits } from '../messages';

const OPTIONAL_HOOKS: readonly OptionalHook[] = [
  'prepare',
  'check',
  'genesis',
  'migrate',
  'onTimer',
  'onLog',
];

/** Checks what types cannot: an app may be plain JavaScript. */
export function asApp(exported: unknown): App<unknown> {
  if (typeof exported !== 'object' || exported === null)
    throw new TypeError(
      `The default export must be an app, such as defineApp({ name, version, execute }), but is ${kindOf(exported)}`,
    );
  const app = exported as Record<string, unknown>;
  for (const field of ['name', 'version'])
    if (typeof app[field] !== 'string' || app[field] === '')
      throw new TypeError(
        `The app's "${field}" must be a string with some text, but is ${kindOf(app[field])}`,
      );
  for (const hook of ['execute', ...OPTIONAL_HOOKS.filter((name) => app[name] !== undefined)])
    if (typeof app[hook] !== 'function')
      throw new TypeError(`The app's "${hook}" must be a function, but is ${kindOf(app[hook])}`);
  return exported as App<unknown>;
}

export function traitsOf(app: App<unknown>): AppTraits {
  return {
    identity: { name: app.name, version: app.version },
    hooks: OPTIONAL_HOOKS.filter((name) => app[name] !== undefined),
    queries: Object.entries(app.queries ?? {}).flatMap(([name, query]) =>
      typeof query === 'function' ? name : [],
    ),
  };
}

export function kindOf(value: unknown): string {
  if (value === undefined) return 'missing';
  if (value === null) return 'null';
  if (value === '') return 'empty';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}
