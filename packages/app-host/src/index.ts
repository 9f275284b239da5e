export * from './define-app';
export { distFile } from './dist-file';
export { createAppHost, type AppRunnerOptions, type StartRunner } from './host/app-host';
export type { AppRunner } from './host/app-runner';
export type { QueryResult } from './host/query-pool';
export { processMachine } from './host/process-machine';
export { inProcessRunner } from './in-process-runner';
export { STATE_CACHE_BYTES } from './limits';
export { AppError } from './loading/app-bundle';
export { testApp, type TestAppOptions, type TestChain } from './testing/test-app';

// The two sides of an app's process, for a simulator to join.
export { Scoreboard } from './child/scoreboard';
export { Session } from './child/session';
export type { Launch } from './host/app-process';
export { createRunner } from './host/app-runner';
