import type { CallWitness } from '@pawl/actors';
import { parseCount, TEXT_TYPE } from '@pawl/protocol';
import { readUpTo } from './bounded-body';

/** Room for a dozen post-quantum cosignatures, which a witness may send beside the one that counts here. */
const MAX_ANSWER_BYTES = 64 * 1024;

export const callWitnessOverHttp: CallWitness = async (url, body, signal) => {
  const headers = { 'content-type': TEXT_TYPE };
  const response = await fetch(url, { method: 'POST', body, headers, redirect: 'manual', signal });
  return {
    status: response.status,
    contentType: response.headers.get('content-type') ?? '',
    text: (await readUpTo(response, MAX_ANSWER_BYTES)).toString(),
    retryAfterSeconds: parseCount(response.headers.get('retry-after') ?? ''),
  };
};
