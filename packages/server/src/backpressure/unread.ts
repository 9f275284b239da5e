import type { Call } from '../http/call';
import type { Reservation } from './budget';
import { UNREAD_BODY_BYTES } from './limits';

/** Takes room for a body that this node does not collect. What its streams buffer is held all the same. */
export function roomForUnreadBody({ services, request, chainName }: Call): Reservation {
  const { 'content-length': declared = 0, 'transfer-encoding': isChunked } = request.headers;
  const bytes = isChunked ? UNREAD_BODY_BYTES : Math.min(Number(declared), UNREAD_BODY_BYTES);
  return services.capacity.admittedBytes.take(chainName, bytes);
}
