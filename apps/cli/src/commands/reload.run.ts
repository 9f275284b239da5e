import { connect, type Chain } from '@pawl/client';
import { PawlError, printable } from '@pawl/protocol';
import { adminTokenFor, explainWrongToken } from '../admin-token';
import { UsageError } from '../failure';
import { printLine } from '../output';
import { reach } from '../reach';
import type { ReloadFlags } from './reload';

interface Target {
  readonly url: string;
  readonly client: Chain;
  readonly leads: boolean;
}

/** Each member has a config of its own. The leader comes last, so that the others know a new chain before it begins. */
export async function reload(flags: ReloadFlags): Promise<void> {
  const adminToken = await adminTokenFor('A reload', flags.data);
  const targets: Target[] = [];
  for (const url of flags.url.split(',').map((each) => each.trim())) {
    const client = connect({ ...(await reach({ url })), adminToken });
    targets.push({ url, client, leads: (await client.node.status()).cluster?.role === 'leader' });
  }
  for (const { url, client } of targets.sort((a, b) => Number(a.leads) - Number(b.leads))) {
    const { file, changed } = await client.admin.reload().catch((error: unknown) => {
      if (error instanceof PawlError && error.code === 'invalid')
        throw new UsageError(`${error.detail}\nNothing has changed on ${url}.`);
      throw explainWrongToken('A reload', error);
    });
    if (flags.json) printLine(JSON.stringify({ url, file, changed }));
    else {
      const what =
        file === null ? 'was started without a config file, so it read none' : `has reloaded ${file}`;
      printLine(printable(`${url} ${what}. ${changed.length === 0 ? 'Nothing has changed.' : 'Changed:'}`));
      for (const change of changed) printLine(`  ${printable(change)}`);
    }
  }
}
