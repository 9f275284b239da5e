// Jest compiles all modules anew for each test file, which is most of the second that it takes to import Pawl.
// With this, a worker compiles each module once, and hands V8 the bytecode from then on.
const vm = require('node:vm');

const { compileFunction } = vm;
/** By file name. V8 compares only the length of the source, so the source is kept too. */
const compiled = new Map();

vm.compileFunction = (source, parameters, options = {}) => {
  if (!options.parsingContext) return compileFunction(source, parameters, options);
  const known = compiled.get(options.filename);
  if (known?.source === source)
    return compileFunction(source, parameters, { ...options, cachedData: known.cachedData });
  const fresh = compileFunction(source, parameters, { ...options, produceCachedData: true });
  compiled.set(options.filename, { source, cachedData: fresh.cachedData });
  return fresh;
};
