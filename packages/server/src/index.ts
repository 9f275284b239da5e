export { inspectorLink } from './routes/inspector/link';
export { inspectDirectory } from './routes/inspector/stopped';
export { Listener } from './http/listener';
export { serve, type Served, type Serving } from './http/serve';
export { changedTokens, NO_TOKENS, readTokens, type Tokens } from './http/tokens';
