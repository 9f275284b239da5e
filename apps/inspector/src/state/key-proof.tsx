import type { Chain } from '@pawl/client';
import { canonicalJson, VerificationError } from '@pawl/protocol';
import type { ChainOverview, StateProof, StateValue } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count } from '../format';
import { TakeJson } from '../parts/json-tree';
import { NumberLink } from '../parts/links';
import { Facts, Panel } from '../parts/panel';
import { linkTo } from '../routing/views';
import { isFalsehood, Verdict } from '../trust/verdict';
import { useVerified } from '../trust/verifier-key';
import { WhyNoProof } from '../trust/why-no-proof';
import { Written } from './written';

/** Roots come about once a second, and a proof costs more than a value. */
const EVERY_MS = 3000;

interface KeyProofProps {
  readonly chain: ChainOverview;
  readonly name: string;
  readonly current: StateValue | undefined;
}

/** `end` is the first index after the block of the proof. */
async function prove(client: Chain, key: string): Promise<{ proof: StateProof; end: number }> {
  const proof = await client.proveState(key, { timeoutMs: 0 });
  return { proof, end: (await client.block(proof.block)).end };
}

/** A key's value at the newest state root, which may be older than its value now. */
export function KeyProof({ chain, name, current }: KeyProofProps): ReactNode {
  const checked = useVerified(
    chain,
    chain.hasRoots ? `state ${name}` : null,
    (client) => prove(client, name),
    { againInMs: EVERY_MS },
  );
  const { proof, end } = checked.value ?? {};
  const isSame = proof && current && canonicalJson(proof.value) === canonicalJson(current.value);
  // Nothing has executed since that block, so the node has given two values for one state.
  const isBelied = proof && current && !isSame && current.executedTo === end;
  const error = isBelied
    ? new VerificationError('the value now is not the one that is proved')
    : checked.error;
  if (!chain.hasRoots)
    return (
      <Panel title="Proof">
        <p className="soft">
          The chain has no <a href={linkTo('roots', { chain: chain.name })}>state root</a>, so the value is
          only the node's word.
        </p>
      </Panel>
    );
  return (
    <Panel
      title="Proof"
      className="proof"
      aside={proof && <TakeJson what="the proof" file="state-proof.json" value={proof} />}
    >
      {proof ? (
        <Facts
          of={{
            after: <NumberLink chain={chain.name} kind="block" number={proof.block} isNamed />,
            value: isSame ? 'the same as now' : <Written value={proof.value} absent="absent" />,
            'state root': (
              <a href={linkTo('roots', { chain: chain.name, below: proof.block + 1 })}>
                <code>{proof.stateRoot}</code>
              </a>
            ),
          }}
        />
      ) : (
        !isFalsehood(error) && <WhyNoProof error={error} />
      )}
      <Verdict
        chain={chain}
        checks={{
          [proof ? `the value after block ${count(proof.block)}` : 'the value']: {
            value: proof,
            error: proof && !isFalsehood(error) ? undefined : error,
          },
        }}
        unsigned={[!isSame && 'the value now', 'the writes below']}
        otherwise="There is no proof yet."
      />
    </Panel>
  );
}
