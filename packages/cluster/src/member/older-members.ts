import type { FormatGuard } from '@pawl/actors';
import { FORMAT_VERSION } from '@pawl/journal';
import type { Clock } from '@pawl/runtime';
import type { Announcement } from '../log/shared-state';

/** A member that has stopped may only be restarting. After this long, the cluster goes on without it. */
export const REMEMBER_MS = 5 * 60_000;

/** The members that could not read an event of today's format, and would stop if a leader stored one. */
export class OlderMembers implements FormatGuard {
  /** By its URL, or else the id of its directory, when each was last seen. */
  private readonly seenAt = new Map<string, number>();

  constructor(private readonly clock: Pick<Clock, 'monotonic'>) {}

  see(members: readonly Announcement[]): void {
    for (const { url, node, format = 1 } of members) {
      if (format < FORMAT_VERSION) this.seenAt.set(url ?? node, this.clock.monotonic());
      else this.seenAt.delete(url ?? node);
    }
  }

  obstacle(): string | null {
    for (const [member, at] of this.seenAt)
      if (this.clock.monotonic() - at > REMEMBER_MS) this.seenAt.delete(member);
    if (this.seenAt.size === 0) return null;
    return `the block log begins once these members of the cluster are upgraded: ${[...this.seenAt.keys()].join(', ')}`;
  }
}
