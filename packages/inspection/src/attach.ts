import type { Commits, CommitTiming, Node } from '@pawl/node';
import type { Inspect } from '@pawl/runtime';
import { toObserver } from 'xstate';
import { createInspection, type Inspection } from './inspection';
import { Recorder } from './recorder';

/** Starts recording a node. Its actors must be given the observer that comes back, which also calls `other`. */
export function attachInspector(
  node: Node,
  commits: Commits,
  other: Inspect | undefined,
): { readonly inspection: Inspection; readonly observer: Inspect } {
  const recorder = new Recorder(node);
  const onCommit = ({ events, durationMs }: CommitTiming): void =>
    recorder.history.onCommit(events, durationMs);
  const detach = (): void => (commits.off('commit', onCommit), recorder.stop());
  commits.on('commit', onCommit);
  node.closed.then(detach, detach);
  const theirs = toObserver(other);
  return {
    inspection: createInspection(node, recorder),
    observer(seen) {
      recorder.observe(seen);
      theirs.next?.(seen);
    },
  };
}
