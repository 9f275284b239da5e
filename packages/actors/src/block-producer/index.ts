export * from './app-port';
export * from './results';
