import { readBody } from '../http/body';
import type { Call } from '../http/call';
import { sendToLeader } from '../http/redirect';

/** Room for the longest proof, and for a checkpoint that carries a dozen post-quantum cosignatures. */
const MAX_BYTES = 64 * 1024;
const LIMIT = { bytes: MAX_BYTES, refusal: `a request to a witness holds at most ${MAX_BYTES} bytes` };

/** The protocol fixes the status codes and bodies, so a refusal here is plain text and not a problem document. */
export async function addCheckpoint(call: Call): Promise<string | undefined> {
  const { node, reply, services } = call;
  if (sendToLeader(call)) return undefined;
  const hold = services.capacity.commandBytes.open(call.chainName);
  try {
    const body = await readBody(reply.raw, hold, LIMIT);
    const { status, contentType, text, retryAfterSeconds } = await node.addCheckpoint(body.toString());
    reply.code(status).type(contentType);
    if (retryAfterSeconds !== undefined) reply.header('retry-after', retryAfterSeconds);
    return text;
  } finally {
    hold.release();
  }
}
