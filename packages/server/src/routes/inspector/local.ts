import { JSON_TYPE, type ParameterSet, type ValuesOf } from '@pawl/protocol';
import type { Call } from '../../http/call';
import type { Route } from '../../http/route';
import { PAGE_HEADERS } from './page';

/** A route of the inspector, which answers only a caller on this machine. */
export function local<P extends ParameterSet>(
  path: string,
  parameters: P,
  handle: (call: Call, values: ValuesOf<P>) => unknown,
): Route {
  return {
    name: path,
    summary: 'Part of the inspector.',
    method: 'GET',
    path,
    access: 'local',
    parameters,
    answer: { [JSON_TYPE]: "See the protocol's folder `inspector`." },
    handle(call: Call, values) {
      call.reply.headers(PAGE_HEADERS);
      return handle(call, values);
    },
  };
}
