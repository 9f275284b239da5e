import { PawlError, type ErrorCode } from '@pawl/protocol';
import { INJECTED } from '../faults';
import type { Serving } from '../host';
import type { Stage } from '../stage';
import { describe } from '../world';

export interface Request {
  /** For the trace. */
  readonly what: string;
  /** Refusals that this request may meet on a sound node. */
  readonly mayGet?: readonly ErrorCode[];
  /** Called if it is refused, or its node dies. */
  readonly onFailure?: () => void;
  run(): Promise<void>;
}

/** Sends a request to a live node. Every error needs a cause. */
export function send(stage: Stage, serving: Serving, request: Request): void {
  const { world } = stage;
  const { what, run, onFailure } = request;
  world.note('user', what);
  serving.requests.add(request);
  const tampered = stage.disk.segments.filter((name) => stage.disk.files.isTampered(name));
  function onError(error: unknown): void {
    world.note('user', `${what} fails: ${describe(error)}`);
    if (!hasCause(stage, serving, request, error, tampered))
      world.fail('Answers are right', `${what} failed with ${describe(error)}`);
    onFailure?.();
  }
  world.spawn(
    run()
      .catch(onError)
      .finally(() => serving.requests.delete(request)),
  );
}

function hasCause(
  { world, disk, bucket }: Stage,
  { node }: Serving,
  { mayGet }: Request,
  error: unknown,
  tampered: readonly string[],
): boolean {
  const text = describe(error);
  const code = error instanceof PawlError ? error.code : null;
  world.reachIfListed(`refused: ${code}`);
  if (code === 'pruned' || code === 'internal') {
    world.reach(code === 'pruned' ? 'read of a missing segment' : 'read of a damaged segment');
    return disk.segments.some(
      (name) => text.includes(name) && (tampered.includes(name) || disk.files.isTampered(name)),
    );
  }
  if (code === 'unavailable' && bucket.explains(text)) return true;
  return text.includes(INJECTED) || node.stopping || (code !== null && (mayGet ?? []).includes(code));
}
