import { connect } from '@pawl/client';
import { PawlError } from '@pawl/protocol';
import { adminTokenFor } from '../admin-token';
import { printJson, printLine } from '../output';
import { reach } from '../reach';
import type { TransferFlags } from './cluster';

export async function transfer(member: string, flags: TransferFlags): Promise<void> {
  const adminToken = await adminTokenFor('A transfer', flags.data);
  const { admin } = connect({ ...(await reach(flags)), adminToken });
  const began = performance.now();
  await admin.transfer(member).catch((error: unknown) => Promise.reject(explained(error)));
  const ms = Math.round(performance.now() - began);
  if (flags.json) printJson({ leader: member, ms });
  else printLine(`${member} leads, and takes writes (${ms} ms).`);
}

function explained(cause: unknown): unknown {
  if (!(cause instanceof PawlError)) return cause;
  if (cause.code === 'unauthorized')
    return new Error("A transfer needs the admin token. Set PAWL_ADMIN_TOKEN to the leader's.", { cause });
  if (!cause.detail.startsWith('there is no route')) return cause;
  const remedy = 'Stop it with SIGTERM instead, and a standby leads at once.';
  return new Error(`The leader runs a version that cannot hand over its lead. ${remedy}`, { cause });
}
