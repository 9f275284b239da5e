export { AppError } from './app-bundle';
export { startAppRunner, type AppRunner, type AppRunnerOptions } from './app-runner';
export * from './define-app';
export { inProcessRunner } from './in-process-runner';
export { testApp, type TestAppOptions, type TestChain } from './test-app';
export { distFile } from './dist-file';
