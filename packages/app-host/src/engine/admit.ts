import type { App, ChainContext } from '../define-app';
import type { AppState } from '../state/app-state';
import { unsequencedTx } from './app-tx';
import { isRevert, packPrepared, unpackPrepared, type Prepared } from './prepared';
import { ReadingCall, type Ruling } from './reading-call';
import { reasonOf } from './reason';

/** A body that passed has what `prepare` made of it, or null if the app has no `prepare`. */
export type Admission = Uint8Array | null | Ruling;

export const hasPassed = (admission: Admission): admission is Uint8Array | null =>
  admission === null || ArrayBuffer.isView(admission);

/** Runs `prepare` on a body, and then `check` if there is a `state` to check it against. */
export async function admit(
  app: App<unknown>,
  chain: ChainContext<unknown>,
  body: Uint8Array,
  state: AppState | null,
  onHook?: () => void,
): Promise<Admission> {
  const tx = unsequencedTx(body);
  let packed: Prepared | null = null;
  onHook?.();
  try {
    if (app.prepare) packed = packPrepared(await app.prepare({ ...tx }, { ...chain }));
  } catch (thrown) {
    return { kind: 'reverted', code: 'app', reason: reasonOf(thrown) };
  }
  if (!state || !app.check || (packed && isRevert(packed))) return packed;
  const bytes = packed;
  onHook?.();
  // `check` gets a copy too, so that it sees just what `execute` will.
  const ruling = await new ReadingCall(chain, state).check((ctx) =>
    app.check?.(bytes ? { ...tx, prepared: unpackPrepared(bytes) } : tx, ctx),
  );
  return ruling ?? bytes;
}
