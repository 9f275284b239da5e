import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { asUsage } from './failure';

/** From the environment, or else from a node's data directory. `task` is what needs it, such as "A backup". */
export async function adminTokenFor(task: string, data: string): Promise<string> {
  const given = process.env.PAWL_ADMIN_TOKEN?.trim() || process.env.PAWL_TOKEN?.trim();
  const hint = `${task} needs the admin token. Set PAWL_ADMIN_TOKEN, or pass the node's --data`;
  return given || (await asUsage(hint, () => readFile(join(data, 'admin.token'), 'utf8'))).trim();
}
