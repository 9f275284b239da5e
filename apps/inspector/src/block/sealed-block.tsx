import { merkleRoot, mustHold, type ChainOverview, type Diff, type Receipt } from '@pawl/protocol';
import { useMemo, useState, type ReactNode } from 'react';
import { levelOf } from '../chain/levels';
import type { Loaded } from '../node/use-loaded';
import { Badge, Panel, Pending } from '../parts/panel';
import type { Params } from '../routing/views';
import { isFalsehood, Verdict } from '../trust/verdict';
import { useVerified } from '../trust/verifier-key';
import { idsIn } from './bodies';
import { HeaderFacts } from './header-facts';
import { NumberedHeading } from './numbered-heading';
import { StateDiff } from './state-diff';
import { Transactions } from './transactions';
import { listingOf, revertedIn } from './tx-listing';
import { useBodies, useSignedIds } from './use-bodies';

interface SealedProps {
  readonly chain: ChainOverview;
  readonly params: Params<'chains'>;
  readonly number: number;
}

const NO_RECEIPTS = merkleRoot([]);

const hasSettled = ({ value, error }: Partial<Loaded<unknown>>): boolean =>
  value !== undefined || error !== undefined;

/** Each part is read and verified on its own, so that a large or missing one holds up no other. */
export function SealedBlock({ chain, params, number }: SealedProps): ReactNode {
  const { name, heads, pending } = chain;
  const header = useVerified(chain, `block ${number}`, (client) => client.block(number));
  const block = header.value;
  const hasReceipts = block !== undefined && block.receiptsRoot !== NO_RECEIPTS;

  /** A node that has signed two blocks with one number must not show parts of both. */
  function usePart<T>(part: 'receipts' | 'diff', isWanted: boolean): Loaded<T> {
    return useVerified(chain, block && isWanted ? `${part} ${block.hash}` : null, async (client) => {
      const whole = await client.block(number, { [part]: true });
      mustHold(whole.hash === block?.hash, `the node has signed two blocks with the number ${number}`);
      return whole[part] as T;
    });
  }

  // Hashing holds up the page, so the parts take turns: the bodies by way of the ids, the receipts, and the diff.
  // A list of reverts needs the receipts first, and those have its ids.
  const [opensOnReverts] = useState(params.reverted);
  const [hasShownBodies, setHasShownBodies] = useState(false);
  const ids = useSignedIds(chain, 'block', opensOnReverts && params.reverted ? undefined : block);
  const receipts = usePart<readonly Receipt[]>(
    'receipts',
    hasReceipts && (hasShownBodies || Boolean(opensOnReverts ?? params.reverted)),
  );
  const diff = usePart<Diff>('diff', !hasReceipts || hasSettled(receipts));

  const reverted = useMemo(
    () => (hasReceipts ? receipts.value && revertedIn(receipts.value) : []),
    [hasReceipts, receipts.value],
  );
  const listing =
    block && (!params.reverted || reverted)
      ? listingOf(block, params, params.reverted && reverted)
      : undefined;
  const idOf = ids.value ?? (block && idsIn(receipts.value, block));
  const bodies = useBodies(chain, listing, idOf ? { value: idOf } : ids);

  if (hasSettled(bodies) && !hasShownBodies) setHasShownBodies(true);

  const hasBodies = Boolean(listing?.indexes.length);
  return (
    <>
      <NumberedHeading
        chain={name}
        kind="block"
        number={number}
        hasNext={number < (pending?.number ?? heads.localUnsafe?.number ?? 0)}
      >
        <Badge tone={levelOf(heads, number) === 'finalized' ? 'good' : 'quiet'}>
          {levelOf(heads, number)}
        </Badge>
      </NumberedHeading>
      <Verdict
        chain={chain}
        checks={{
          'the header': header,
          'the bodies on this page': hasBodies && bodies,
          'the receipts': receipts,
          'the state diff': diff,
        }}
        unsigned={['the status', Boolean(reverted?.length) && 'the reasons of reverts']}
      />
      {!block && !isFalsehood(header.error) && <Pending error={header.error} part="The block" />}
      {block && (
        <>
          <Panel title="Signed header">
            <HeaderFacts chain={name} kind="block" header={block} />
          </Panel>
          <Transactions chain={name} params={params} range={block} {...{ listing, idOf, bodies, receipts }} />
          <StateDiff chain={name} params={params} diff={diff} />
        </>
      )}
    </>
  );
}
