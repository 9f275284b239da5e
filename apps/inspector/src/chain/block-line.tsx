import type { ChainDetail, Heads, LineBlock, Overview } from '@pawl/protocol';
import { Fragment, type ReactNode } from 'react';
import { compact, count, counted } from '../format';
import { links } from '../route';
import { levelOf, LEVELS, numbersAt } from './levels';

const SHOWN_SOURCES = 2;
const SLOTS = 15;
/** The grid's first two columns name the heads, and its first six rows are their bars. */
const FIRST_COLUMN = 3;
const BLOCK_ROW = 7;

type Slot = LineBlock | { readonly skipped: number };

function slotsOf(line: readonly LineBlock[]): Slot[] {
  return line.flatMap((block, i) => {
    const skipped = block.number - (line[i - 1]?.number ?? block.number) - 1;
    return skipped > 0 ? [{ skipped }, block] : [block];
  });
}

/** The six heads as bars over a line of blocks, and under each block those of other chains that it depends on. */
export function BlockLine({
  detail,
  chains,
}: {
  readonly detail: ChainDetail;
  readonly chains: Overview['chains'];
}): ReactNode {
  const { chain, line, pending } = detail;
  const { heads } = chain;
  const slots = slotsOf(line);
  const columnOf = (number: number | undefined): number =>
    FIRST_COLUMN + slots.findIndex((slot) => 'number' in slot && slot.number === number);
  const bars = LEVELS.flatMap((level) => {
    const { local, cross } = numbersAt(heads, level);
    return [
      { level, side: 'local', number: local, heldUpTo: undefined },
      { level, side: 'cross', number: cross, heldUpTo: heads.blocked && cross !== local ? local : undefined },
    ];
  });

  return (
    <div
      className="block-line"
      style={{
        gridTemplateColumns: `max-content max-content repeat(${Math.max(slots.length + 1, SLOTS)}, minmax(0, 1fr))`,
      }}
    >
      {bars.map(({ level, side, number, heldUpTo }, i) => (
        <Fragment key={i}>
          <span className="head" style={{ gridArea: `${i + 1} / 1` }}>
            {side}-{level}
          </span>
          <b className="head" style={{ gridArea: `${i + 1} / 2` }} aria-label={`${side}-${level}`}>
            {number === undefined ? '–' : count(number)}
          </b>
          <i
            className={`bar ${level} ${side}`}
            style={{ gridArea: `${i + 1} / ${FIRST_COLUMN} / auto / ${columnOf(number) + 1}` }}
          />
          {heldUpTo !== undefined && (
            <i
              className="bar held"
              style={{ gridArea: `${i + 1} / ${columnOf(number) + 1} / auto / ${columnOf(heldUpTo) + 1}` }}
            />
          )}
        </Fragment>
      ))}
      {slots.map((slot, i) => (
        <div
          key={'number' in slot ? slot.number : `gap ${i}`}
          className="slot"
          style={{ gridArea: `${BLOCK_ROW} / ${FIRST_COLUMN + i}` }}
        >
          {'number' in slot ? (
            <BlockTile block={slot} chain={chain.name} heads={heads} chains={chains} />
          ) : (
            <span className="block gap">{compact(slot.skipped)} more</span>
          )}
        </div>
      ))}
      {pending && (
        <div className="slot" style={{ gridArea: `${BLOCK_ROW} / ${FIRST_COLUMN + slots.length}` }}>
          <span className="block pending">
            <b>{count(pending.number)}</b>
            <small>pending</small>
          </span>
        </div>
      )}
    </div>
  );
}

interface BlockTileProps {
  readonly block: LineBlock;
  readonly chain: string;
  readonly heads: Heads;
  readonly chains: Overview['chains'];
}

function BlockTile({ block: { number, txs, sources }, chain, heads, chains }: BlockTileProps): ReactNode {
  const blocker = heads.blocked?.block === number ? heads.blocked.source : null;
  const isBlocker = (source: LineBlock['sources'][number]): boolean =>
    source.chain === blocker?.chain && source.block === blocker.block;
  const ordered = [...(blocker ? [blocker] : []), ...sources.filter((source) => !isBlocker(source))];
  return (
    <>
      <a
        className={`block ${levelOf(heads, number)} ${heads.blocked?.block === number ? 'held' : ''}`}
        href={txs === null ? undefined : links.chain(chain, { block: number })}
        aria-label={`Block ${number}`}
      >
        <b>{count(number)}</b>
        {txs !== null && (
          <small>{number === 0 ? 'genesis' : txs < 1000 ? counted(txs, 'tx') : `${compact(txs)} txs`}</small>
        )}
      </a>
      {ordered.slice(0, SHOWN_SOURCES).map((source) => {
        const other = chains.find(({ name }) => name === source.chain);
        return (
          <a
            key={`${source.chain}/${source.block}`}
            className={`block source ${levelOf(other?.heads, source.block)} ${isBlocker(source) ? 'held' : ''}`}
            href={
              other &&
              links.chain(other.name, { block: other.kind === 'sequenced' ? source.block : undefined })
            }
            aria-label={`Block ${number} depends on block ${source.block} of ${source.chain}`}
          >
            <small>{source.chain}</small>
            <b>{count(source.block)}</b>
          </a>
        );
      })}
      {ordered.length > SHOWN_SOURCES && <small className="faded">and more</small>}
    </>
  );
}
