import type { Inspection } from '@pawl/inspection';
import { PawlError, required } from '@pawl/protocol';
import { quoted } from '../../http/problem';
import type { Route } from '../../http/route';
import type { Served } from '../../http/serve';
import { INSPECTOR_PATH } from './link';
import { local } from './local';
import { readPageFiles } from './page';
import { questionRoutes } from './questions';

/** The inspector's page and what it asks. They are no part of the public API, so OpenAPI leaves them out. */
export async function inspectorRoutes(opened: Pick<Served, 'inspection'>): Promise<Route[]> {
  if (!opened.inspection) return [];
  // Looked up each time, since a cluster member that loses the lead opens a new node.
  const current = (): Inspection => opened.inspection as Inspection;
  const files = await readPageFiles();
  return [
    local('/inspector', {}, ({ reply }) => reply.redirect(INSPECTOR_PATH, 308)),
    local(
      `${INSPECTOR_PATH}{file*}`,
      { file: required('text', 'A file of the page.') },
      ({ reply }, { file }) => {
        const found = files.get(file || 'index.html');
        if (!found) throw new PawlError('not_found', `the inspector has no ${quoted(file)}`);
        // The name of a script or a style sheet has the hash of its contents.
        if (/\.(js|css)$/.test(file)) reply.header('cache-control', 'max-age=31536000, immutable');
        reply.type(found.type);
        return found.bytes;
      },
    ),
    // The page polls this, so a tab that is slow or hidden simply asks less. Null tells it to ask for a token.
    local(`${INSPECTOR_PATH}api/overview`, {}, (call) =>
      call.may('local-read-all') ? current().overview({}) : null,
    ),
    ...questionRoutes(current),
  ];
}
