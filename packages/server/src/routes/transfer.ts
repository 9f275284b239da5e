import * as Schema from '@effect/schema/Schema';
import { BODY_SCHEMAS, PawlError } from '@pawl/protocol';
import type { Handlers } from '../http/route';

export const transferLead: Handlers['transfer'] = async (call) => {
  const { cluster } = call.node;
  if (!cluster)
    throw new PawlError('conflict', 'this node is no member of a cluster, so it has no lead to hand over');
  const body = await call.json();
  if (!Schema.is(BODY_SCHEMAS.Transfer)(body))
    throw new PawlError('invalid', 'the body must be {"to"}, with the URL that a member advertises');
  const leader = body.to.replace(/(?<!\/)\/+$/, ''); // As `advertise` is read.
  await cluster.transfer(leader);
  return { leader };
};
