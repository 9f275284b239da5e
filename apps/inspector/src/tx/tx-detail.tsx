import { fromBase64, type ChainOverview, type Journey } from '@pawl/protocol';
import { useMemo, type ReactNode } from 'react';
import { count } from '../format';
import { TabHeading } from '../frame/tab-heading';
import { Bytes } from '../parts/bytes';
import { TakeJson } from '../parts/json-tree';
import { LinkedText } from '../parts/links';
import { Badge, Empty, Facts, isMissing, MissingPart, Notice, Panel } from '../parts/panel';
import { Pager } from '../parts/pager';
import { linkTo, type Params } from '../routing/views';
import { Verdict } from '../trust/verdict';
import { ProofsPanel } from './proofs-panel';
import { Outcome, reasonOf, ReceiptFacts } from './receipt';
import { useProofs, type Proofs } from './use-proofs';
import { Way } from './way';
import { Writes } from './writes';

interface TxDetailProps {
  readonly chain: ChainOverview;
  readonly params: Params<'chains'>;
  readonly journey: Journey;
}

export function TxDetail({ chain, params, journey }: TxDetailProps): ReactNode {
  const { name, size } = chain;
  const { index, status, body, receipt, block } = journey;
  const proofs = useProofs(chain, journey);
  const linkToTx = (tx: number): string => linkTo('chains', { chain: name, tx: String(tx) });
  return (
    <>
      <TabHeading chain={name} title={`transaction ${count(index)}`}>
        <Badge tone={status === 'finalized' ? 'good' : 'quiet'}>{status}</Badge>
        <Pager
          to={{ Previous: index > 0 && linkToTx(index - 1), Next: index + 1 < size && linkToTx(index + 1) }}
        />
      </TabHeading>
      <Verdict
        chain={chain}
        checks={{
          [isMissing(body) ? 'the id at this index' : 'the body at this index']: proofs.inclusion,
          'the receipt': proofs.receipt,
        }}
        unsigned={uncheckedOf(journey, proofs)}
        otherwise={
          journey.batch === null
            ? 'No signed batch covers it yet. It is checked here as soon as one does.'
            : undefined
        }
      />
      {journey.purpose !== null && (
        <Notice tone="quiet" title="A system transaction">
          <LinkedText chain={name} text={journey.purpose} />
        </Notice>
      )}
      <Way journey={journey} />
      <div className="pair">
        <BodyPanel journey={journey} />
        <ReceiptPanel journey={journey} />
      </div>
      {receipt !== null && block !== null && (
        <Writes
          hasReverted={!isMissing(receipt) && receipt.outcome === 'reverted'}
          chain={name}
          params={params}
          place={{ block, index }}
        />
      )}
      <ProofsPanel journey={journey} {...proofs} />
    </>
  );
}

/** All that the page shows and no proof has covered, for now or for good. */
function uncheckedOf({ body, receipt, block }: Journey, proofs: Proofs): (string | false)[] {
  const shown = isMissing(receipt) ? null : receipt;
  return [
    !proofs.inclusion.value && !isMissing(body) && 'the body',
    shown !== null && !proofs.receipt.value && 'the receipt',
    receipt === null && block !== null && 'the lack of a receipt',
    shown !== null && reasonOf(shown) !== null && 'the reason of the revert',
    receipt !== null && 'the writes',
    shown !== null && shown.consumed.length > 0 && 'the contents of the logs that it consumed',
    'the status',
    'the times',
  ];
}

function BodyPanel({ journey: { chain, index, id, body } }: { readonly journey: Journey }): ReactNode {
  const bytes = useMemo(() => (isMissing(body) ? body : fromBase64(body)), [body]);
  return (
    <Panel title="Transaction">
      <Facts of={{ id: <code>{id}</code> }} />
      {isMissing(bytes) ? (
        <MissingPart part="The body" of={bytes} />
      ) : (
        <Bytes head={bytes} what="the body" file={`${chain}-tx-${index}`} />
      )}
    </Panel>
  );
}

function ReceiptPanel({
  journey: { chain, index, receipt, block },
}: {
  readonly journey: Journey;
}): ReactNode {
  const aside = receipt && !isMissing(receipt) && (
    <>
      <TakeJson what="the receipt" file={`${chain}-tx-${index}-receipt.json`} value={receipt} />
      <Outcome receipt={receipt} />
    </>
  );
  return (
    <Panel title="Receipt" aside={aside}>
      {isMissing(receipt) ? (
        <MissingPart part="The receipt" of={receipt} />
      ) : receipt ? (
        <ReceiptFacts receipt={receipt} />
      ) : (
        <Empty title={block === null ? 'It has not been executed yet' : 'It has none'}>
          {block !== null && 'No app ran it. Blocks without an app only group transactions.'}
        </Empty>
      )}
    </Panel>
  );
}
