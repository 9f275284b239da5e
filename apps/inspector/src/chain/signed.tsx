import { fromBase64, printable, type Batch, type Block, type Receipt } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { count, dateAndClock, shortHash, span } from '../format';
import { clientOf } from '../node/requests';
import { useLoaded } from '../node/use-loaded';
import { inline } from '../parts/bytes';
import { JsonTree } from '../parts/json-tree';
import { Badge, Empty, Facts, Failure, Panel } from '../parts/panel';
import { links } from '../route';
import type { ChainStatus } from './chain-view';
import { levelOf } from './levels';
import { Outcome } from './receipt';

const PAGE_TXS = 15;
const PREVIEW_BYTES = 200;

interface NumberedProps {
  readonly chain: ChainStatus;
  readonly number: number;
}

export function BlockPage({ chain, number }: NumberedProps): ReactNode {
  const { value: block, error } = useLoaded(
    'block',
    () => clientOf(chain.name, chain.verifierKey).block(number, { receipts: true, diff: true }),
    null,
  );
  return (
    <div className="chain">
      <Heading chain={chain} title={`block ${count(number)}`} verified={block !== undefined}>
        <Badge tone="quiet">{levelOf(chain.heads, number)}</Badge>
      </Heading>
      <Failure error={error} />
      {block && (
        <>
          <div className="pair">
            <Header
              of={block}
              hashes={['hash', 'parent', 'chainHash', 'receiptsRoot', 'stateHash', 'configHash']}
            />
            <Panel title="State diff" className="beside">
              {Object.keys(block.diff ?? {}).length > 0 ? (
                <JsonTree value={block.diff ?? {}} depth={0} />
              ) : (
                <Empty title="It wrote nothing" />
              )}
            </Panel>
          </div>
          <Transactions chain={chain} range={block} receipts={block.receipts} />
        </>
      )}
    </div>
  );
}

export function BatchPage({ chain, number }: NumberedProps): ReactNode {
  const { value: batch, error } = useLoaded(
    'batch',
    () => clientOf(chain.name, chain.verifierKey).batch(number),
    null,
  );
  return (
    <div className="chain">
      <Heading chain={chain} title={`batch ${count(number)}`} verified={batch !== undefined} />
      <Failure error={error} />
      {batch && (
        <>
          <div className="pair">
            <Header of={batch} hashes={['hash', 'parent', 'chainHash', 'root']} />
            <Panel title="Checkpoint">
              <pre>{batch.checkpoint}</pre>
            </Panel>
          </div>
          <Transactions chain={chain} range={batch} />
        </>
      )}
    </div>
  );
}

interface HeadingProps {
  readonly chain: ChainStatus;
  readonly title: string;
  readonly verified: boolean;
  readonly children?: ReactNode;
}

function Heading({ chain, title, verified, children }: HeadingProps): ReactNode {
  return (
    <div className="heading">
      <h1>
        <a href={links.chain(chain.name)}>{chain.name}</a> <span>/</span> {title}
      </h1>
      {verified && children}
      {verified && <Badge tone="good">verified in this browser</Badge>}
    </div>
  );
}

function Header<T extends Batch | Block>({
  of,
  hashes,
}: {
  readonly of: T;
  readonly hashes: readonly (keyof T & string)[];
}): ReactNode {
  const named = hashes.map((name) => [name, <code>{String(of[name])}</code>] as const);
  return (
    <Panel title="Signed header">
      <Facts of={{ time: dateAndClock(of.timestamp), indexes: span(of), ...Object.fromEntries(named) }} />
    </Panel>
  );
}

interface TransactionsProps {
  readonly chain: ChainStatus;
  readonly range: { readonly start: number; readonly end: number };
  readonly receipts?: readonly Receipt[];
}

function Transactions({ chain, range: { start, end }, receipts = [] }: TransactionsProps): ReactNode {
  const [from, setFrom] = useState(start);
  const { value: page, error } = useLoaded(
    start < end ? String(from) : null,
    () => clientOf(chain.name, chain.verifierKey).txs({ from, limit: Math.min(PAGE_TXS, end - from) }),
    null,
  );
  const next = page?.next ?? end;
  const paging = (
    <>
      {count(end - start)} in all
      <span className="switch">
        <button disabled={from === start} onClick={() => setFrom(Math.max(start, from - PAGE_TXS))}>
          Earlier
        </button>
        <button disabled={next >= end} onClick={() => setFrom(next)}>
          Later
        </button>
      </span>
    </>
  );
  return (
    <Panel
      title={receipts.length > 0 ? 'Transactions and receipts' : 'Transactions'}
      className="transactions"
      aside={paging}
    >
      <Failure error={error} />
      {start === end && <Empty title="It holds none">Number 0 marks the start of the chain.</Empty>}
      <table>
        <tbody>
          {page?.txs.map(({ index, id, body }) => {
            const [bytes, receipt] = [fromBase64(body), receipts[index - start]];
            return (
              <tr key={index} className="linked">
                <td className="number">
                  <a href={links.chain(chain.name, { tx: index })}>{count(index)}</a>
                </td>
                <td className="mono faded">{shortHash(id)}</td>
                <td className="mono soft">{inline(bytes.subarray(0, PREVIEW_BYTES), bytes.length)}</td>
                {receipt && (
                  <>
                    <td className="outcome">
                      <Outcome receipt={receipt} />
                    </td>
                    <td className="mono soft">
                      {printable((receipt.reason ?? JSON.stringify(receipt.output)).slice(0, PREVIEW_BYTES))}
                    </td>
                  </>
                )}
              </tr>
            );
          })}
        </tbody>
      </table>
    </Panel>
  );
}
