import type { ChainOverview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { Notice } from './panel';
import { Copy } from './take-away';

/** For a chain that is empty. It shows nothing where the command would be refused. */
export function SubmitHint({
  chain: { name, size, submit, app },
}: {
  readonly chain: ChainOverview;
}): ReactNode {
  if (size > 0 || !submit) return null;
  const { tokenVariable } = submit;
  const header = tokenVariable ? `-H "Authorization: Bearer $${tokenVariable}" ` : '';
  const command = `curl ${header}-d hello ${location.origin}/v1/chains/${name}/txs`;
  return (
    <Notice tone="quiet" title="Nothing has been submitted yet">
      Send a transaction{tokenVariable && `, with the chain's submit token in ${tokenVariable}`}
      {app && ', with a body that the app takes in place of hello'}:{' '}
      <code className="command">{command}</code> <Copy what="the command" text={() => command} />
    </Notice>
  );
}
