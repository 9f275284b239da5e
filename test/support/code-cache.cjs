// Jest compiles all modules anew for each test file, which is most of the second that it takes to import Pawl.
// With this, a worker compiles each function once. A script belongs to no context, so each file still gets modules of its own.
const vm = require('node:vm');

const { compileFunction } = vm;
/** By file name. */
const compiled = new Map();

vm.compileFunction = (source, parameters, options = {}) => {
  const { filename, parsingContext } = options;
  if (!parsingContext) return compileFunction(source, parameters, options);
  const text = `(function (${parameters.join()}) {\n${source.replace(/^#!/, '//')}\n})`;
  if (compiled.get(filename)?.text !== text)
    compiled.set(filename, { text, script: new vm.Script(text, { filename, lineOffset: -1 }) });
  return compiled.get(filename).script.runInContext(parsingContext);
};
