import type { CallWitness } from '@pawl/actors';
import { parseCount, TEXT_TYPE } from '@pawl/protocol';

/** Room for a dozen post-quantum cosignatures, which a witness may send beside the one that counts here. */
const MAX_ANSWER_BYTES = 64 * 1024;

export const callWitnessOverHttp: CallWitness = async (url, body, signal) => {
  const headers = { 'content-type': TEXT_TYPE };
  const response = await fetch(url, { method: 'POST', body, headers, redirect: 'manual', signal });
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  // Leaving the loop early closes the connection.
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) > MAX_ANSWER_BYTES)
      throw new Error(`its answer is over ${MAX_ANSWER_BYTES} bytes`);
    chunks.push(chunk);
  }
  return {
    status: response.status,
    contentType: response.headers.get('content-type') ?? '',
    text: Buffer.concat(chunks).toString(),
    retryAfterSeconds: parseCount(response.headers.get('retry-after') ?? ''),
  };
};
