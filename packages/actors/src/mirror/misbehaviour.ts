import type { Exhibit } from '@pawl/protocol';

/** The operator has signed something that cannot be right. The message says what differs. */
export class Misbehaviour extends Error {
  override readonly name = 'Misbehaviour';

  constructor(
    finding: string,
    readonly exhibit: Exhibit,
  ) {
    super(finding);
  }
}

const MAX_QUOTE_LENGTH = 400;

/** JSON from an app or an operator, short enough for a status line. */
export function quote(json: string): string {
  return json.length <= MAX_QUOTE_LENGTH ? json : `${json.slice(0, MAX_QUOTE_LENGTH).toWellFormed()}…`;
}
