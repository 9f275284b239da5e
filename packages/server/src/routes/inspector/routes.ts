import type { Inspection } from '@pawl/inspection';
import { JSON_TYPE, optional, PawlError, required, type ParameterSet, type ValuesOf } from '@pawl/protocol';
import type { Call } from '../../http/call';
import { quoted } from '../../http/problem';
import type { Route } from '../../http/route';
import type { Served } from '../../http/serve';
import { INSPECTOR_PATH } from './link';
import { PAGE_HEADERS, readPageFiles } from './page';

/** The inspector's page and what it asks. They are no part of the public API, so OpenAPI leaves them out. */
export async function inspectorRoutes(opened: Pick<Served, 'inspection'>): Promise<Route[]> {
  if (!opened.inspection) return [];
  // Looked up each time, since a cluster member that loses the lead opens a new node.
  const current = (): Inspection => opened.inspection as Inspection;
  const files = await readPageFiles();
  const chain = required('text', 'A chain.');
  const [number, name] = [optional('count', 'A number.'), optional('text', 'A name.')];
  return [
    local('/inspector', {}, ({ reply }) => reply.redirect(INSPECTOR_PATH, 308)),
    local(
      `${INSPECTOR_PATH}{file*}`,
      { file: required('text', 'A file of the page.') },
      ({ reply }, { file }) => {
        const found = files.get(file || 'index.html');
        if (!found) throw new PawlError('not_found', `the inspector has no ${quoted(file)}`);
        reply.type(found.type);
        return found.bytes;
      },
    ),
    // The page polls this, so a tab that is slow or hidden simply asks less. Null tells it to ask for a token.
    local(`${INSPECTOR_PATH}api/overview`, {}, (call) =>
      call.may('local-read-all') ? current().overview() : null,
    ),
    question('actor', { address: required('text', 'An actor.') }, ({ address }) => current().actor(address)),
    question(
      'events',
      { before: number, floor: number, from: number, chain: name, actor: name, type: name },
      (query) => current().events(query),
    ),
    question('moment', { offset: required('count', 'An offset.') }, ({ offset }) => current().moment(offset)),
    question('chain', { chain, blocks: number, batches: number }, ({ chain, ...below }) =>
      current().chain(chain, below),
    ),
    question('journey', { chain, tx: required('text', 'An id or an index.') }, ({ chain, tx }) =>
      current().journey(chain, tx),
    ),
  ];
}

function local<P extends ParameterSet>(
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
    answer: { [JSON_TYPE]: 'See inspector.ts in the protocol.' },
    handle(call: Call, values) {
      call.reply.headers(PAGE_HEADERS);
      return handle(call, values);
    },
  };
}

/** Questions take turns with the node's other large reads, under the same limits. */
function question<P extends ParameterSet>(
  name: string,
  parameters: P,
  answer: (values: ValuesOf<P>) => unknown,
): Route {
  const asked = local(`${INSPECTOR_PATH}api/${name}`, parameters, (_, values) => answer(values));
  return { ...asked, access: 'local-read-all', large: true };
}
