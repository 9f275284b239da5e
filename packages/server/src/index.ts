export { readChainTokens } from './access';
export { inspectorLink } from './inspector/link';
export { inspectDirectory } from './inspector/stopped';
export { Listener } from './listener';
export { serve, type Served } from './serve';
