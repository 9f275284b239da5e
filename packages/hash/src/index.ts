export { allocate } from './allocate';
export { hashChain, hashEach, hashRows } from './bulk-hash';
export * from './digest';
export { NodeBuffer, nodeCrypto } from './platform';
