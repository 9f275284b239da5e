import { canonicalJson, type ChainOverview, type StateValue } from '@pawl/protocol';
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

/** A key's value at the newest state root, which may be older than its value now. */
export function KeyProof({ chain, name, current }: KeyProofProps): ReactNode {
  const checked = useVerified(
    chain,
    chain.hasRoots ? `state ${name}` : null,
    (client) => client.proveState(name, { timeoutMs: 0 }),
    { againInMs: EVERY_MS },
  );
  const { value: proof, error } = checked;
  if (!chain.hasRoots)
    return (
      <Panel title="Proof">
        <p className="soft">
          The chain has no <a href={linkTo('roots', { chain: chain.name })}>state root</a>, so the value is
          only the node's word.
        </p>
      </Panel>
    );
  const isSame = proof && current && canonicalJson(proof.value) === canonicalJson(current.value);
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
        <WhyNoProof error={error} />
      )}
      <Verdict
        chain={chain}
        checks={{
          [proof ? `the value after block ${count(proof.block)}` : 'the value']: {
            value: proof,
            error: proof && !isFalsehood(error) ? undefined : error,
          },
        }}
        unsigned={['later values', 'the writes below']}
        otherwise="There is no proof yet."
      />
    </Panel>
  );
}
