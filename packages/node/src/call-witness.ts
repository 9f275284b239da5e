import type { CallWitness } from '@pawl/actors';
import { parseCount, TEXT_TYPE } from '@pawl/protocol';
import { askStranger } from './ask-stranger';

/** Room for a dozen post-quantum cosignatures, which a witness may send beside the one that counts here. */
const MAX_ANSWER_BYTES = 64 * 1024;

export const callWitnessOverHttp: CallWitness = async (url, body, signal) => {
  const headers = { 'content-type': TEXT_TYPE };
  const response = await askStranger(url, { method: 'POST', body, headers, signal });
  return {
    status: response.status,
    contentType: response.headers['content-type'] ?? '',
    text: (await response.readUpTo(MAX_ANSWER_BYTES)).toString(),
    retryAfterSeconds: parseCount(response.headers['retry-after'] ?? ''),
  };
};
