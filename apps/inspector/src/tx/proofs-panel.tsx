import type { Journey } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { counted } from '../format';
import { TakeJson } from '../parts/json-tree';
import { NumberLink } from '../parts/links';
import { Facts, isMissing, Panel } from '../parts/panel';
import { TakeAway } from '../parts/take-away';
import { WhyNoProof } from '../trust/why-no-proof';
import type { Proofs } from './use-proofs';

/** The proofs as files, which `pawl verify` checks offline. */
export function ProofsPanel({
  journey,
  inclusion,
  receipt,
}: Proofs & { readonly journey: Journey }): ReactNode {
  const { chain, index, batch, reached } = journey;
  const [order, result] = [inclusion.value, receipt.value];
  const ofOrder = order ? (
    <>
      Its id is in the signed log of {counted(order.size, 'transaction')}.
      <span className="actions">
        <TakeAway
          what="the proof of inclusion"
          file={`${chain}-tx-${index}.tlog-proof`}
          text={() => order.text}
        />
      </span>
    </>
  ) : (
    <WhyNoProof error={inclusion.error} waitsFor={batch === null && 'its batch to be signed'} />
  );
  const ofResult = result ? (
    <>
      It is among the signed receipts of{' '}
      <NumberLink chain={chain} kind="block" number={result.block.number} isNamed />.
      <span className="actions">
        <TakeJson
          what="the proof of the receipt"
          file={`${chain}-tx-${index}-receipt-proof.json`}
          value={result}
        />
      </span>
    </>
  ) : (
    <WhyNoProof error={receipt.error} waitsFor={!reached.sealed && 'its block to be sealed'} />
  );
  const hasReceipt = journey.receipt !== null && !isMissing(journey.receipt);
  return (
    <Panel title="Proofs">
      <Facts of={{ inclusion: ofOrder, ...(hasReceipt && { receipt: ofResult }) }} />
    </Panel>
  );
}
