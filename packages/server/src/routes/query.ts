import { PawlError } from '@pawl/protocol';
import { lackOfRoom } from '../backpressure/unsent';
import type { Handlers } from '../http/route';

/** Queries wait in a line of their own, so that a slow one holds up no other kind of read. */
export const serveQuery: Handlers['query'] = async (call, { name, args = '{}' }) => {
  const { chain, services } = call;
  try {
    JSON.parse(args);
  } catch {
    throw new PawlError('invalid', 'args must be JSON, such as {"market":"a"}, and percent-encoded');
  }
  const refusal = lackOfRoom(call);
  if (refusal) throw refusal;
  const { resultJson, executedTo } = await services.metrics.timeQuery(chain.name, () =>
    chain.queryJson(name, args),
  );
  return `{"result":${resultJson},"executedTo":${executedTo}}`;
};
