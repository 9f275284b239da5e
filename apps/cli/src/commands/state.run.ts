import { connect } from '@pawl/client';
import { printable } from '@pawl/protocol';
import { printInTurn } from '../output';
import { reach } from '../reach';
import type { StateFlags } from './state';

export async function state(prefix: string | undefined, flags: StateFlags): Promise<void> {
  const chain = connect(await reach(flags));
  let { after, limit: left } = flags;
  while (left !== 0) {
    const { entries, next } = await chain.listState({ prefix, after, limit: left, reverse: flags.reverse });
    const lines = entries.map(({ key, value }) =>
      flags.json
        ? printable(JSON.stringify({ key, value }))
        : `${printable(key)}\t${printable(JSON.stringify(value))}`,
    );
    await printInTurn(lines.map((line) => `${line}\n`).join(''));
    if (next === null) return;
    [after, left] = [next, left && left - entries.length];
  }
}
