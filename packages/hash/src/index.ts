export { allocate } from './allocate';
export { hashChain, hashEach, hashRows } from './bulk-hash';
export * from './digest';
export { hashPairs, hashShorts } from './in-place';
export { NodeBuffer, nodeCrypto } from './platform';
