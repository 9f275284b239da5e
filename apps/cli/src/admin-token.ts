import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { asUsage } from './failure';

/** `what` begins the sentence that says where to get one, as in "A backup". */
export async function adminTokenFor(what: string, data: string): Promise<string> {
  const given = process.env.PAWL_ADMIN_TOKEN?.trim() || process.env.PAWL_TOKEN?.trim();
  const hint = `${what} needs the admin token. Set PAWL_ADMIN_TOKEN, or pass the node's --data`;
  if (given) return given;
  // The file may be the config's `adminTokenFile`, which has several tokens during a rotation.
  const text = await asUsage(hint, () => readFile(join(data, 'admin.token'), 'utf8'));
  return /^\s*([^#\s].*)/m.exec(text)?.[1]?.trim() ?? '';
}

/** Any other error is given back as it is. */
export function explainWrongToken(what: string, error: unknown): unknown {
  if ((error as { code?: string }).code !== 'unauthorized') return error;
  const remedy = "Set PAWL_ADMIN_TOKEN, or unset PAWL_TOKEN and pass the node's --data";
  return new Error(`${what} needs the admin token. ${remedy}`, { cause: error });
}
