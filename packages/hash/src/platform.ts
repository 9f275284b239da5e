// Node's native code where there is any. These are looked up, not imported, so that browsers can load this package.
const node = globalThis.process as Partial<NodeJS.Process> | undefined;

export const nodeCrypto = node?.getBuiltinModule?.('node:crypto');
export const NodeBuffer = node?.getBuiltinModule?.('node:buffer').Buffer;
