/** @jest-config-loader-options {"transpileOnly": true, "skipProject": true, "compilerOptions": {"ignoreDeprecations": "6.0"}} */
import type { Config } from 'jest';

/** The checkout that tests get when they import `pawl`. Naming an older one shows that a fix's test fails without the fix. */
const build = process.env.PAWL_TEST_BUILD ?? '<rootDir>';

const shared: Config = {
  testEnvironment: '<rootDir>/test/support/environment.cjs',
  transform: { '^.+\\.tsx?$': ['@swc/jest', { jsc: { target: 'es2022' }, module: { type: 'commonjs' } }] },
  moduleNameMapper: { '^pawl$': `${build}/src/index.ts`, '^pawl/(client|testing)$': `${build}/src/$1.ts` },
  setupFilesAfterEnv: ['<rootDir>/test/support/after-each.ts'],
};

const config: Config = {
  testTimeout: 60_000,
  maxWorkers: 2,
  projects: [
    {
      ...shared,
      displayName: 'unit',
      testMatch: ['<rootDir>/**/*.test.ts'],
      testPathIgnorePatterns: ['/node_modules/', '\\.system\\.test\\.ts$'],
    },
    // These are slow, or need more than Node: strace, Chromium, etcd, a package registry.
    {
      ...shared,
      displayName: 'system',
      runner: '<rootDir>/test/support/runner.cjs',
      testMatch: ['<rootDir>/**/*.system.test.ts'],
    },
  ],
};

export default config;
