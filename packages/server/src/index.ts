export { readChainTokens } from './http/access';
export { inspectorLink } from './routes/inspector/link';
export { inspectDirectory } from './routes/inspector/stopped';
export { Listener } from './http/listener';
export { serve, type Served } from './http/serve';
