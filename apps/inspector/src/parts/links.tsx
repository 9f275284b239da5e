// Each thing that the page can name, as a link to its view.
import { printable } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count } from '../format';
import { useOverview } from '../node/overview';
import { linkTo } from '../routing/views';
import { keyToText } from './key-text';

/** A longer key is shown whole on its own page. */
const MAX_KEY_CHARACTERS = 200;
const KINDS = { tx: 'transaction', block: 'block', batch: 'batch' } as const;

interface NumberedProps {
  readonly chain: string;
  readonly kind: keyof typeof KINDS;
  readonly number: number;
  /** Says what the number counts, for a place where no column does. */
  readonly isNamed?: boolean;
}

export function NumberLink({ chain, kind, number, isNamed }: NumberedProps): ReactNode {
  const hasPage = useOverview().chains.some((each) => each.name === chain);
  const text = `${isNamed ? `${KINDS[kind]} ` : ''}${count(number)}`;
  return hasPage ? <a href={linkTo('chains', { chain, [kind]: number })}>{text}</a> : text;
}

/** A half-open range of transactions, by its first and last. */
export function RangeLinks({
  chain,
  start,
  end,
}: {
  readonly chain: string;
  readonly start: number;
  readonly end: number;
}): ReactNode {
  if (start === end) return 'none';
  return (
    <>
      <NumberLink chain={chain} kind="tx" number={start} />
      {end - start > 1 && (
        <>
          –<NumberLink chain={chain} kind="tx" number={end - 1} />
        </>
      )}
    </>
  );
}

export function ChainLink({ chain }: { readonly chain: string }): ReactNode {
  const isKnown = useOverview().chains.some(({ name }) => name === chain);
  return isKnown ? <a href={linkTo('chains', { chain })}>{chain}</a> : printable(chain);
}

export function ActorLink({ address }: { readonly address: string }): ReactNode {
  const isKnown = useOverview().actors.some((actor) => actor.address === address);
  return isKnown ? <a href={linkTo('actors', { address })}>{address}</a> : address;
}

export function OffsetLink({
  offset,
  isNamed,
}: {
  readonly offset: number;
  readonly isNamed?: boolean;
}): ReactNode {
  return <a href={linkTo('journal', { at: offset })}>{`${isNamed ? 'offset ' : ''}${count(offset)}`}</a>;
}

export function KeyLink({
  chain,
  name,
  text = name,
}: {
  readonly chain: string;
  readonly name: string;
  readonly text?: string;
}): ReactNode {
  const shown = keyToText(text);
  return (
    <a className="mono key-link" href={linkTo('state', { chain, key: name })}>
      {shown.length > MAX_KEY_CHARACTERS
        ? `${shown.slice(0, MAX_KEY_CHARACTERS - 40)}…${shown.slice(-40)}`
        : shown}
    </a>
  );
}

/** A log of some chain, such as one that a transaction consumed. */
export function LogLink({
  chain,
  block,
  logIndex,
}: {
  readonly chain: string;
  readonly block: number;
  readonly logIndex: number;
}): ReactNode {
  return (
    <>
      log {logIndex} in <NumberLink chain={chain} kind="block" number={block} isNamed /> of{' '}
      <ChainLink chain={chain} />
    </>
  );
}

const NAMED = /\b([Bb]lock|[Bb]atch|[Tt]ransaction|txs?) (\d+)(–\d+)?(?: of ([\w-]+))?/g;

/** The node's own words about a chain, with each block, batch and transaction that they name as a link. */
export function LinkedText({ chain, text }: { readonly chain: string; readonly text: string }): ReactNode {
  const { chains } = useOverview();
  const safe = printable(text);
  const parts: ReactNode[] = [];
  let end = 0;
  for (const { 1: word = '', 2: digits = '', 3: upTo = '', 4: other, index } of safe.matchAll(NAMED)) {
    const named = chains.find(({ name }) => name === other) ?? chains.find(({ name }) => name === chain);
    if (!named) continue;
    const kind = /^t/i.test(word) ? 'tx' : word.toLowerCase();
    const link = linkTo('chains', { chain: named.name, [kind]: digits });
    parts.push(safe.slice(end, index), <a key={index} href={link}>{`${word} ${digits}${upTo}`}</a>);
    end = index + word.length + 1 + digits.length + upTo.length;
  }
  return [...parts, safe.slice(end)];
}
