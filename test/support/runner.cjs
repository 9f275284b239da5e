// Decides when each system test file runs, so that both cores stay busy to the end.
const { relative } = require('node:path');
const { default: TestRunner } = require('jest-runner');

/** These run on a simulated clock and at the lowest priority, so they use the CPU time that the others spend waiting. */
const BACKGROUND = /^apps\/simulator\//;
/** A fresh clone has no timings, and Jest would go by file size. One of these could then start last, and run alone. */
const SLOWEST = /^(test\/(cluster|cluster-faults|mirrors|package|release)|.*\/executor)\.system\.test\.ts$/;

function partition(tests, pattern) {
  const matches = ({ path, context }) => pattern.test(relative(context.config.rootDir, path));
  return [tests.filter(matches), tests.filter((test) => !matches(test))];
}

module.exports = class extends TestRunner {
  async runTests(tests, watcher, options) {
    if (options.serial) return super.runTests(tests, watcher, options);
    const [background, foreground] = partition(tests, BACKGROUND);
    const oneByOne = async () => {
      for (const test of background) await super.runTests([test], watcher, options);
    };
    await Promise.all([super.runTests(partition(foreground, SLOWEST).flat(), watcher, options), oneByOne()]);
  }
};
