import { readdirSync, readFileSync } from 'node:fs';

/** By template, the files that `pawl init` copies from the example app of that name. Jest's tests stay behind. */
export function exampleTemplates(): Record<string, Record<string, string>> {
  return Object.fromEntries(
    ['ledger', 'exchange'].map((app) => {
      const sources = readdirSync(`apps/${app}/src`).filter((name) => /(?<!\.test)\.ts$/.test(name));
      const names = ['pawl.yaml', ...sources.map((name) => `src/${name}`)];
      if (app === 'exchange') names.push('contracts/Bridge.sol');
      return [
        app,
        Object.fromEntries(names.map((name) => [name, readFileSync(`apps/${app}/${name}`, 'utf8')])),
      ];
    }),
  );
}
