import type { Batch, Block } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { clock, count, shortHash, span } from '../format';
import { Panel } from '../parts/panel';
import { go } from '../route';

interface ListingProps {
  readonly title: string;
  /** Newest first. */
  readonly items: readonly (Batch | Block)[];
  readonly isNewest: boolean;
  linkTo(number: number): string;
  /** To the list of those below a number, or of the newest. */
  linkBelow(number: number | undefined): string;
  status?(number: number): string;
}

export function Listing({ title, items, isNewest, linkTo, linkBelow, status }: ListingProps): ReactNode {
  const oldest = items.at(-1)?.number ?? 0;
  const paging = (
    <span className="switch">
      <button disabled={isNewest} onClick={() => go(linkBelow(undefined))}>
        Newest
      </button>
      <button disabled={oldest === 0} onClick={() => go(linkBelow(oldest))}>
        Older
      </button>
    </span>
  );
  return (
    <Panel title={title} className="listing" aside={paging}>
      <table>
        <thead>
          <tr>
            <th className="number">Number</th>
            <th>Time</th>
            <th className="number">Txs</th>
            <th>Indexes</th>
            <th>Hash</th>
            {status && <th>Level</th>}
          </tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <tr key={item.number} className="linked">
              <td className="number">
                <a href={linkTo(item.number)}>{count(item.number)}</a>
              </td>
              <td className="faded">{clock(item.timestamp)}</td>
              <td className="number">{count(item.end - item.start)}</td>
              <td className="soft">{span(item)}</td>
              <td className="mono faded">{shortHash(item.hash)}</td>
              {status && (
                <td className="soft">
                  <i className={`swatch ${status(item.number)}`} /> {status(item.number)}
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  );
}
