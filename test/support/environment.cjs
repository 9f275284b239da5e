const { runInContext } = require('node:vm');
const { TestEnvironment } = require('jest-environment-node');
require('./code-cache.cjs');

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
