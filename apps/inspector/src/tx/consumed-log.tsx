import type { Consumed, Json } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { clientOf } from '../node/requests';
import { useLoaded } from '../node/use-loaded';
import { JsonTree } from '../parts/json-tree';
import { LogLink } from '../parts/links';
import { Pending } from '../parts/panel';

/** A log of another chain, and on demand what it holds. A transaction may consume thousands. */
export function ConsumedLog({
  chain,
  block,
  logIndex,
  startsOpen,
}: Consumed & { readonly startsOpen: boolean }): ReactNode {
  const [isOpen, setIsOpen] = useState(startsOpen);
  const { value: contents, error } = useLoaded(
    isOpen ? `${chain} ${block} ${logIndex}` : null,
    async (): Promise<Json> => {
      const { logs } = await clientOf(chain).logs({ from: `${block}:${logIndex}`, to: block + 1, limit: 1 });
      if (!logs[0]) throw new Error('this node does not have the log');
      return Object.fromEntries(
        Object.entries(logs[0]).filter(([name]) => name !== 'block' && name !== 'logIndex'),
      );
    },
  );
  return (
    <>
      <LogLink {...{ chain, block, logIndex }} />{' '}
      {!isOpen && (
        <button className="small" onClick={() => setIsOpen(true)}>
          Show it
        </button>
      )}
      {isOpen &&
        (contents === undefined ? <Pending error={error} part="The log" /> : <JsonTree value={contents} />)}
    </>
  );
}
