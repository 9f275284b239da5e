// What a system transaction says. docs/system-transactions.md defines the format.
import { canonicalJson, isCount, toUtf8 } from '@pawl/protocol';
import type { LogRef } from '../block-producer/app-port';
import type { LogFilterRule } from '../inbox/cursors';
import { SYSTEM_PREFIX } from './reserved';

export type SystemClaim =
  /** Does nothing itself. It opens a block on an idle chain, so that activation or `migrate` takes effect. */
  | { readonly kind: 'open' }
  /** This timer is the next, and is due. */
  | { readonly kind: 'timer'; readonly key: string; readonly at: number; readonly setting: number }
  /** From now on, the inbox takes these logs of that chain. */
  | { readonly kind: 'subscribe'; readonly chain: string; readonly filters: readonly LogFilterRule[] }
  /** This log is the next to be delivered from its chain. */
  | ({ readonly kind: 'log' } & LogRef)
  /** Up to and with this log, its chain has nothing to deliver. */
  | ({ readonly kind: 'pass' } & LogRef);

/** What makes a body unlike any earlier one, so that de-duplication never swallows it. */
export interface Stamp {
  readonly salt: string;
  /** The claim was made from the state below this index. */
  readonly asOf: number;
}

export function systemBody(claim: SystemClaim, { salt, asOf }: Stamp): Uint8Array {
  return Buffer.concat([SYSTEM_PREFIX, toUtf8(canonicalJson({ ...claim, salt, asOf }))]);
}

const VOIDED = 'This system transaction has no effect: ';

/** What a claim that does not hold reverts with. */
export const voided = (why: string): Error => new Error(VOIDED + why);

export const isVoided = (reason: string | null): boolean => reason?.startsWith(VOIDED) ?? false;

type Fields = Readonly<Record<string, unknown>>;

/** Null unless the body is well formed and has this salt. */
export function parseClaim(body: Uint8Array, salt: string): SystemClaim | null {
  try {
    const fields = JSON.parse(Buffer.from(body.subarray(SYSTEM_PREFIX.length)).toString()) as Fields;
    return fields.salt === salt && isWellFormed(fields) ? (fields as SystemClaim) : null;
  } catch {
    return null;
  }
}

function isWellFormed({ kind, key, at, setting, chain, filters, block, logIndex }: Fields): boolean {
  if (kind === 'timer') return isText(key) && isCount(at) && isCount(setting);
  if (kind === 'subscribe') return isText(chain) && Array.isArray(filters) && filters.every(isFilter);
  if (kind === 'log' || kind === 'pass') return isText(chain) && isCount(block) && isCount(logIndex);
  return kind === 'open';
}

export function isFilter({ address, topic, fromBlock }: Fields): boolean {
  return [address, topic].every((each) => each === null || isText(each)) && isCount(fromBlock);
}

const isText = (value: unknown): boolean => typeof value === 'string' && value.isWellFormed();
