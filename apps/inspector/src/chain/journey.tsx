import { verifyProof, type InclusionProof } from '@pawl/client';
import { fromBase64, mustHold, parseTlogProof, WAIT_LEVELS, type Journey, type Tx } from '@pawl/protocol';
import { useEffect, useState, type ReactNode } from 'react';
import { clock, count, counted, dateAndClock, duration } from '../format';
import { clientOf } from '../node/requests';
import { useAnswer, useLoaded } from '../node/use-loaded';
import { Bytes } from '../parts/bytes';
import { Badge, Empty, Facts, Failure, Notice, Panel } from '../parts/panel';
import { links, slideTo } from '../route';
import type { ChainStatus } from './chain-view';
import { Outcome, ReceiptFacts } from './receipt';

const EVERY_MS = 1000;

interface JourneyProps {
  readonly chain: ChainStatus;
  readonly query: string;
  readonly stopped: boolean;
}

export function JourneyPage({ chain, query, stopped }: JourneyProps): ReactNode {
  const [isOver, setIsOver] = useState(false);
  const { value: journey, error } = useAnswer(
    'journey',
    { chain: chain.name, tx: query },
    stopped || isOver ? null : EVERY_MS,
  );
  useEffect(() => {
    if (journey && journey.chain !== chain.name) slideTo(links.chain(journey.chain, { tx: query }));
    setIsOver(journey?.reached.finalized !== undefined);
  }, [journey]);

  if (journey === null) {
    return (
      <Empty title="No transaction matches">
        Give an id of 64 hex digits, or an index below {count(chain.size)} on {chain.name}.
        {!stopped && ' If it is on its way, it shows here once it is durable.'}
      </Empty>
    );
  }
  if (journey?.chain !== chain.name)
    return <div>{error ? <Failure error={error} /> : <Empty title="Looking it up…" />}</div>;
  const { tx, state } = journey;
  return (
    <div className="chain">
      <div className="heading">
        <h1>
          <a href={links.chain(chain.name)}>{chain.name}</a> <span>/</span> transaction {count(tx.index)}
        </h1>
        <Badge tone={state.status === 'finalized' ? 'good' : 'quiet'}>{state.status}</Badge>
      </div>
      <Way journey={journey} />
      <div className="pair">
        <div className="stack">
          <Panel title="Transaction">
            <Facts of={{ id: <code>{tx.id}</code>, 'chain hash': <code>{tx.chainHash}</code> }} />
            <Bytes head={fromBase64(tx.body)} />
          </Panel>
          <Panel title="Receipt" aside={state.receipt && <Outcome receipt={state.receipt} />}>
            {state.receipt ? (
              <ReceiptFacts receipt={state.receipt} />
            ) : (
              <Empty title={state.block === null ? 'It has not been executed yet' : 'It has none'}>
                {state.block !== null && 'No app ran it. Blocks without an app only group transactions.'}
              </Empty>
            )}
          </Panel>
        </div>
        <Panel title="Proof of inclusion">
          {state.batch === null ? (
            <Empty title="No signed batch covers it yet">
              The proof is checked here as soon as one does.
            </Empty>
          ) : (
            <Proof chain={chain} tx={tx} />
          )}
        </Panel>
      </div>
    </div>
  );
}

function Way({ journey: { chain, state, reached } }: { readonly journey: Journey }): ReactNode {
  const began = reached.sequenced?.time ?? 0;
  // Batching and execution go on side by side, so either may come first.
  const offsetOf = (level: (typeof WAIT_LEVELS)[number]): number =>
    reached[level]?.offset ?? Number.MAX_SAFE_INTEGER;
  return (
    <ol className="panel way" aria-label="Its way">
      {WAIT_LEVELS.toSorted((a, b) => offsetOf(a) - offsetOf(b)).map((level) => {
        const event = reached[level];
        return (
          <li key={level} className={event && 'reached'}>
            <b>{level}</b>
            {event ? (
              <>
                <span title={dateAndClock(event.time)}>
                  {level === 'sequenced' ? clock(began) : `+ ${duration(Math.max(0, event.time - began))}`}
                </span>
                <small>
                  <a href={links.journal({ at: event.offset })}>offset {count(event.offset)}</a>
                  {level === 'batched' && state.batch !== null && (
                    <a href={links.chain(chain, { batch: state.batch })}>batch {count(state.batch)}</a>
                  )}
                  {level === 'sealed' && state.block !== null && (
                    <a href={links.chain(chain, { block: state.block })}>block {count(state.block)}</a>
                  )}
                </small>
              </>
            ) : (
              <span>not yet</span>
            )}
          </li>
        );
      })}
    </ol>
  );
}

/** From the body on the screen, and not from the id that the node gave for it. */
async function prove({ name, verifierKey }: ChainStatus, tx: Tx, key: string): Promise<InclusionProof> {
  const { text } = await clientOf(name, verifierKey).proof(tx.id);
  const proof = verifyProof(text, fromBase64(tx.body), key);
  mustHold(proof.index === tx.index, `the proof is for index ${proof.index}`);
  return proof;
}

function Proof({ chain, tx }: { readonly chain: ChainStatus; readonly tx: Tx }): ReactNode {
  const [ownKey, setOwnKey] = useState('');
  const key = ownKey || (chain.verifierKey ?? '');
  const checked = useLoaded(key, () => prove(chain, tx, key), null);
  const { value: proof, error } = checked.key === key ? checked : {};
  return (
    <div className="stack proof">
      <Failure error={error} />
      {proof && (
        <Notice tone="good" title="Verified in this browser">
          The body and {counted(parseTlogProof(proof.text).hashes.length, 'hash', 'hashes')} lead to the root
          of a tree of {count(proof.size)}, which {ownKey ? 'your key' : "the node's key"} signed.
        </Notice>
      )}
      <label>
        Verifier key
        <input
          className="mono"
          value={ownKey}
          placeholder={chain.verifierKey ?? ''}
          spellCheck={false}
          onChange={({ target }) => setOwnKey(target.value.trim())}
        />
        <small className="faded">
          Paste the key that you trust, to check against that and not the node's word.
        </small>
      </label>
      {proof && <pre tabIndex={0}>{proof.text}</pre>}
    </div>
  );
}
