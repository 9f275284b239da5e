// The npm project that `pawl init --template` writes.
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { distFile } from '@pawl/node';
import manifest from '../../../../package.json';
import type { InitFlags } from './init';
import { COUNTER_TEST, STARTER_FILES } from './init.files';

type Files = Readonly<Record<string, string>>;
type Template = NonNullable<InitFlags['template']>;

const TSCONFIG = {
  compilerOptions: {
    target: 'ES2023',
    module: 'Preserve',
    types: ['node'],
    strict: true,
    skipLibCheck: true,
    noEmit: true,
  },
};

export async function projectFiles(template: Template): Promise<Files> {
  const own =
    template === 'counter' ? { ...STARTER_FILES, 'app.spec.ts': COUNTER_TEST } : await exampleFiles(template);
  const tests = Object.keys(own).filter((name) => name.endsWith('.spec.ts'));
  const isExchange = template === 'exchange';
  const project = {
    name: template,
    private: true,
    type: 'module',
    scripts: {
      start: 'pawl serve',
      test: `tsx --test ${tests.join(' ')}`,
      ...(isExchange && { demo: 'tsx src/demo.ts' }),
    },
    dependencies: {
      // The very Pawl that wrote the project, wherever that came from.
      pawl: `file:${fileURLToPath(distFile('..')).replace(/[\\/]$/, '')}`,
      ...(isExchange && { 'sodium-native': manifest.dependencies['sodium-native'] }),
    },
    devDependencies: {
      '@types/node': manifest.devDependencies['@types/node'],
      ...(isExchange && { '@types/sodium-native': manifest.devDependencies['@types/sodium-native'] }),
      tsx: manifest.devDependencies.tsx,
    },
  };
  return {
    ...own,
    'package.json': `${JSON.stringify(project, null, 2)}\n`,
    'tsconfig.json': `${JSON.stringify(TSCONFIG, null, 2)}\n`,
    // The data directory holds the signing key.
    '.gitignore': 'node_modules/\n.pawl/\n',
  };
}

/** The build copies them from the example apps, so a template is the very code that is tested. */
async function exampleFiles(template: Template): Promise<Files> {
  return (JSON.parse(await readFile(distFile('templates.json'), 'utf8')) as Record<Template, Files>)[
    template
  ];
}
