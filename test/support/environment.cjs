const { setFlagsFromString } = require('node:v8');
const { runInContext } = require('node:vm');
const { TestEnvironment } = require('jest-environment-node');
require('./code-cache.cjs');

// Optimized code is thrown away with each test file, so only the hottest is worth it. Later versions of Node lack the flag.
if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=500000');
// Keeps the compiled modules, and collects the whole heap less often.
setFlagsFromString('--no-flush-bytecode');
setFlagsFromString('--heap-growing-percent=200');

// Each Node process that a test starts would parse the machine's extra certificates. Only npm needs them, and run.ts hands them back.
if (process.env.NODE_EXTRA_CA_CERTS) process.env.EXTRA_CA_CERTS_FOR_NPM = process.env.NODE_EXTRA_CA_CERTS;
delete process.env.NODE_EXTRA_CA_CERTS;

const BUILT_INS =
  'Array ArrayBuffer BigInt Boolean Buffer DataView Error Float64Array Int32Array JSON Map Math Number Object Promise Reflect Set String Symbol Uint8Array Uint32Array WeakMap';

/**
 * In Jest's sandbox each read of a global is a call into Node, which V8 cannot optimise. A constant of the same name is found first,
 * and costs nothing. Clocks, timers and `fetch` are left out, because tests replace them.
 */
module.exports = class extends TestEnvironment {
  async setup() {
    await super.setup();
    runInContext(`const { ${BUILT_INS.split(' ').join()} } = globalThis;`, this.getVmContext());
  }
};
