import type { AccessLevel } from '@pawl/protocol';
import type { Call } from './call';
import { onGone } from './hang-up';

/** The open streams, pipes and backups. Each was let in once, so a token that is taken away must be taken from them too. */
export class LastingCalls {
  private readonly open = new Map<Call, AccessLevel>();

  add(call: Call, level: AccessLevel): void {
    this.open.set(call, level);
    onGone(call.reply.raw, () => this.open.delete(call));
  }

  /** Ends those that would not be let in now. */
  review(): void {
    for (const [call, level] of this.open)
      if (!call.may(level, call.chainName)) call.end('its token was removed');
  }
}
