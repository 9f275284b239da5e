// Decides the order of the system test files, so that both cores stay busy to the end.
const { relative } = require('node:path');
const { default: TestRunner } = require('jest-runner');

/** These run on a simulated clock and at the lowest priority, so they use the CPU time that the others spend waiting. */
const BACKGROUND = /^apps\/simulator\//;
/** A fresh clone has no timings, and Jest would go by file size. One of these could then start last, and run alone. */
const SLOWEST =
  /\/(cluster|cluster-faults|executor|mirrors|package|release|state-roots|system-txs|templates|tutorial)\.system\.test\.ts$/;

function partition(tests, pattern) {
  const matches = ({ path, context }) => pattern.test(relative(context.config.rootDir, path));
  return [tests.filter(matches), tests.filter((test) => !matches(test))];
}

module.exports = class extends TestRunner {
  runTests(tests, watcher, options) {
    const [background, others] = partition(tests, BACKGROUND);
    const foreground = partition(others, SLOWEST).flat();
    // The slowest files are also the heaviest, so one of the three workers has a background file while they run.
    const first = background.flatMap((test) => [test, ...foreground.splice(0, 2)]);
    return super.runTests([...first, ...foreground], watcher, options);
  }
};
