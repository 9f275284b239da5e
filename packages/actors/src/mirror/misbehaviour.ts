import type { Exhibit } from '@pawl/protocol';
import type { LogName } from '../gatherer/events';

/** How far into one of the chain's logs a signed header or checkpoint reaches. */
export interface Reach {
  readonly log: LogName;
  readonly size: number;
}

/** The operator has signed something that cannot be right. The message says what differs. */
export class Misbehaviour extends Error {
  override readonly name = 'Misbehaviour';

  /** `rival` is given if the fault is only that something signed contradicts what this node has stored. */
  constructor(
    finding: string,
    readonly exhibit: Exhibit,
    readonly rival?: Reach,
  ) {
    super(finding);
  }
}

const MAX_QUOTE_LENGTH = 400;

/** JSON from an app or an operator, short enough for a status line. */
export function quote(json: string): string {
  return json.length <= MAX_QUOTE_LENGTH ? json : `${json.slice(0, MAX_QUOTE_LENGTH).toWellFormed()}…`;
}
