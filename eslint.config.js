import { readdirSync, readFileSync } from 'node:fs';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** The `spec` files are the tests of the project templates, which run under node:test. */
const TESTS = ['**/*.{test,spec}.ts', '**/fixtures/**'];

/** A workspace may import those of our packages that its package.json lists, always by their entry points. */
const WORKSPACES = ['packages', 'apps'].flatMap((folder) =>
  readdirSync(folder).map((name) => `${folder}/${name}`),
);

function mayImport(workspace) {
  const { dependencies = {} } = JSON.parse(readFileSync(`${workspace}/package.json`, 'utf8'));
  return Object.keys(dependencies).flatMap((name) => /^@pawl\/(.+)/.exec(name)?.[1] ?? []);
}

const WITHOUT_IO = ['packages/hash', 'packages/protocol', 'packages/actors', 'packages/client'];
const INJECTED = 'Machines get time, randomness and I/O through their ports, so a simulator can own them.';

function boundary(workspace) {
  const allowed = mayImport(workspace);
  const patterns = [
    {
      regex: `^@pawl/(?!(${allowed.join('|')})$)`,
      message: `${workspace} may import: ${allowed.join(', ') || 'none of our packages'}.`,
    },
    {
      regex: '^(\\.\\./)+(packages/|apps/)?([a-z0-9-]+/)?src/',
      message: 'Import a package by its entry point.',
    },
  ];
  if (workspace.startsWith('packages/'))
    patterns.push({ regex: '^pawl(/|$)', message: 'The root package is built on this one.' });
  if (WITHOUT_IO.includes(workspace))
    patterns.push({ regex: '^node:', message: `${workspace} does no I/O.` });
  return {
    files: [`${workspace}/src/**`],
    ignores: TESTS,
    rules: { 'no-restricted-imports': ['error', { patterns }] },
  };
}

export default defineConfig(
  { ignores: ['**/dist/', '**/.turbo/', 'coverage/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.{ts,tsx}'], extends: [tseslint.configs.strict] },
  {
    files: ['**/*.{ts,tsx}'],
    ignores: TESTS,
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/no-unsafe-argument': 'error',
      '@typescript-eslint/no-unsafe-assignment': 'error',
      '@typescript-eslint/no-unsafe-call': 'error',
      '@typescript-eslint/no-unsafe-member-access': 'error',
      '@typescript-eslint/no-unsafe-return': 'error',
    },
  },
  WORKSPACES.map(boundary),
  {
    files: ['packages/actors/src/**'],
    ignores: TESTS,
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector:
            'ImportDeclaration[source.value="@pawl/protocol"] ImportSpecifier[imported.name=/Schema$/]',
          message:
            'What is stored has schemas of its own, so that an edit of the API cannot change the disk.',
        },
      ],
    },
  },
  {
    files: ['packages/actors/src/**', 'packages/cluster/src/**'],
    ignores: [...TESTS, 'packages/cluster/src/adapters/**'],
    rules: {
      'no-restricted-globals': [
        'error',
        ...[
          'Date',
          'performance',
          'setTimeout',
          'setInterval',
          'setImmediate',
          'fetch',
          'process',
          'console',
          'crypto',
        ].map((name) => ({ name, message: INJECTED })),
      ],
      'no-restricted-properties': ['error', { object: 'Math', property: 'random', message: INJECTED }],
    },
  },
);
