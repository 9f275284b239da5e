import { isDeepStrictEqual } from 'node:util';
import type { Heads } from '@pawl/protocol';
import type { Call } from '../http/call';
import { formatEvent, streamEvents } from './event-stream';

/** The heads now, and then whenever they differ. A slow subscriber skips to the newest. */
export function streamHeads(call: Call): Promise<void> {
  const { chain } = call;
  return streamEvents(call, async (stream) => {
    let sent: Heads | undefined;
    while (await stream.until(() => !isDeepStrictEqual(chain.headsNow(), sent))) {
      sent = chain.headsNow();
      await stream.write(formatEvent('heads', sent));
    }
  });
}
