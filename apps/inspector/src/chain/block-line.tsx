import { printable, type ChainDetail, type Heads, type LineBlock } from '@pawl/protocol';
import { Fragment, type ReactNode } from 'react';
import { compact, count, counted } from '../format';
import { useOverview } from '../node/overview';
import { NumberLink } from '../parts/links';
import { useSize } from '../parts/use-size';
import { linkTo } from '../routing/views';
import { levelOf, LEVELS, numbersAt } from './levels';

const SHOWN_SOURCES = 2;
const SLOTS = 15;
/** In pixels: the names and numbers of the heads, and the least that a block takes. */
const [LABELS_WIDTH, SLOT_WIDTH] = [140, 48];
/** The grid's first two columns name the heads, and its first six rows are their bars. */
const FIRST_COLUMN = 3;
const BLOCK_ROW = 7;

type Slot = LineBlock | { readonly skipped: number };

/** A narrow line keeps the blocks at which a head stands or is held, and as many of the newest as there is room for. */
function fitted(line: readonly LineBlock[], { blocked, ...heads }: Heads, room: number): LineBlock[] {
  const kept = new Set(
    [...Object.values(heads).map((head) => head?.number), blocked?.block].filter(
      (number) => number !== undefined,
    ),
  );
  for (const { number } of line.toReversed()) if (kept.size < room) kept.add(number);
  return line.filter(({ number }) => kept.has(number));
}

function slotsOf(line: readonly LineBlock[]): Slot[] {
  return line.flatMap((block, i) => {
    const skipped = block.number - (line[i - 1]?.number ?? block.number) - 1;
    return skipped > 0 ? [{ skipped }, block] : [block];
  });
}

/** The six heads as bars over a line of blocks, and under each block those of other chains that it depends on. */
export function BlockLine({
  chain,
  detail,
}: {
  readonly chain: string;
  readonly detail: ChainDetail;
}): ReactNode {
  const { heads, line, pending } = detail;
  const [ref, { width }] = useSize();
  const room = Math.min(SLOTS, Math.floor((width - LABELS_WIDTH) / SLOT_WIDTH));
  const slots = slotsOf(fitted(line, heads, room - 1));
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
      ref={ref}
      className="block-line"
      style={{
        gridTemplateColumns: `max-content max-content repeat(${Math.max(slots.length + 1, room)}, minmax(0, 1fr))`,
      }}
    >
      {bars.map(({ level, side, number, heldUpTo }, i) => (
        <Fragment key={i}>
          <span className="head" style={{ gridArea: `${i + 1} / 1` }}>
            {side}-{level}
          </span>
          <b
            className="head"
            style={{ gridArea: `${i + 1} / 2` }}
            role="group"
            aria-label={`${side}-${level}`}
          >
            {number === undefined ? '–' : <NumberLink chain={chain} kind="block" number={number} />}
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
            <BlockTile block={slot} chain={chain} heads={heads} />
          ) : (
            <span className="block gap">+{compact(slot.skipped)}</span>
          )}
        </div>
      ))}
      {pending && (
        <div className="slot" style={{ gridArea: `${BLOCK_ROW} / ${FIRST_COLUMN + slots.length}` }}>
          <a className="block pending" href={linkTo('chains', { chain, block: pending.number })}>
            <b>{count(pending.number)}</b> <small>pending</small>
          </a>
        </div>
      )}
    </div>
  );
}

interface BlockTileProps {
  readonly block: LineBlock;
  readonly chain: string;
  readonly heads: Heads;
}

function BlockTile({ block: { number, txs, sources }, chain, heads }: BlockTileProps): ReactNode {
  const { chains } = useOverview();
  const blocker = heads.blocked?.block === number ? heads.blocked.source : null;
  const isBlocker = (source: LineBlock['sources'][number]): boolean =>
    source.chain === blocker?.chain && source.block === blocker.block;
  const ordered = [...(blocker ? [blocker] : []), ...sources.filter((source) => !isBlocker(source))];
  return (
    <>
      <a
        className={`block ${levelOf(heads, number)} ${heads.blocked?.block === number ? 'held' : ''}`}
        href={linkTo('chains', { chain, block: number })}
      >
        <span className="unseen">Block </span>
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
              linkTo('chains', {
                chain: other.name,
                block: source.block,
              })
            }
          >
            <span className="unseen">Block {number} depends on </span>
            <small>{printable(source.chain)}</small>
            <b>{count(source.block)}</b>
          </a>
        );
      })}
      {ordered.length > SHOWN_SOURCES && <small className="faded">and more</small>}
    </>
  );
}
