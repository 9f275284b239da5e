import { connect } from '@pawl/client';
import { printJson } from '../output';
import { reach } from '../reach';
import type { QueryFlags } from './query';

export async function query(name: string, args: unknown, flags: QueryFlags): Promise<void> {
  const answer = await connect(await reach(flags)).query(name, args);
  printJson(flags.json ? answer : answer.result);
}
