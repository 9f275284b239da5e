import { printable, type Receipt } from '@pawl/protocol';
import { useMemo, type ReactNode } from 'react';
import { count, shortHash, span } from '../format';
import type { Loaded } from '../node/use-loaded';
import { inline } from '../parts/bytes';
import { NumberLink } from '../parts/links';
import { Empty, Failure, Loading, Notice, Panel } from '../parts/panel';
import { Pager } from '../parts/pager';
import { Table } from '../parts/table';
import { go } from '../routing/navigation';
import { linkTo, numberIn, type Params } from '../routing/views';
import { isFalsehood } from '../trust/verdict';
import { Outcome, reasonOf } from '../tx/receipt';
import type { SignedIds } from './bodies';
import { PAGE_TXS, revertedIn, type Range, type TxListing } from './tx-listing';

const PREVIEW_BYTES = 200;

interface TransactionsProps {
  readonly chain: string;
  readonly params: Params<'chains'>;
  readonly range: Range;
  /** Undefined until it is known which transactions to list. */
  readonly listing: TxListing | undefined;
  readonly idOf: SignedIds | undefined;
  readonly bodies: Pick<Loaded<ReadonlyMap<number, Uint8Array>>, 'value' | 'error'>;
  readonly receipts?: Pick<Loaded<readonly Receipt[]>, 'value' | 'error'>;
}

export function Transactions(props: TransactionsProps): ReactNode {
  const { chain, params, range, listing, idOf, bodies, receipts } = props;
  const all = receipts?.value ?? [];
  const receiptOf = (index: number): Receipt | undefined => all[index - range.start];
  const { from = range.start } = params;
  const isOutside = params.from !== undefined && (from < range.start || from >= range.end);

  function body(index: number): ReactNode {
    const bytes = bodies.value?.get(index);
    return bytes && inline(bytes.subarray(0, PREVIEW_BYTES), bytes.length);
  }
  function result(index: number): ReactNode {
    const receipt = receiptOf(index) as Receipt;
    return printable((reasonOf(receipt) ?? JSON.stringify(receipt.output)).slice(0, PREVIEW_BYTES));
  }
  return (
    <Panel title="Transactions" className="transactions" aside={<Controls {...props} />}>
      {!isFalsehood(receipts?.error) && <Failure error={receipts?.error} part="The receipts" />}
      {!isFalsehood(bodies.error) && <Failure error={bodies.error} part="The bodies" />}
      {isOutside && (
        <Notice tone="warn" title={`Transaction ${count(from)} is not here`}>
          These are the indexes {span(range)}.{' '}
          <a href={linkTo('chains', { ...params, from: undefined })}>Go to the first</a>.
        </Notice>
      )}
      {listing?.total === 0 && (
        <Empty title={range.start === range.end ? 'It holds none' : 'None has reverted'} />
      )}
      <Table
        stacks
        rows={isOutside ? [] : (listing?.indexes ?? [])}
        keyOf={(index) => index}
        columns={[
          {
            title: 'Index',
            width: 88,
            className: 'number',
            cell: (number) => <NumberLink chain={chain} kind="tx" number={number} />,
          },
          {
            title: 'Id',
            width: 120,
            className: 'mono faded optional',
            cell: (index) => idOf && shortHash(idOf(index)),
          },
          { title: 'Body', className: 'mono soft', cell: body },
          all.length > 0 && {
            title: 'Outcome',
            width: 150,
            cell: (index) => <Outcome receipt={receiptOf(index) as Receipt} />,
          },
          all.length > 0 && { title: 'Output or reason', className: 'mono soft', cell: result },
        ]}
      />
      {!bodies.value && !bodies.error && !receipts?.error && listing?.total !== 0 && <Loading />}
    </Panel>
  );
}

function Controls({ params, range, listing, receipts }: TransactionsProps): ReactNode {
  const reverted = useMemo(() => revertedIn(receipts?.value ?? []).length, [receipts?.value]);
  const linkWith = (changes: Params<'chains'>): string => linkTo('chains', { ...params, ...changes });
  const pages = Object.entries(listing?.pages ?? {}).map(
    ([name, from]) => [name, from !== undefined && linkWith({ from })] as const,
  );
  function jump(form: FormData): void {
    const from = numberIn(form.get('from') as string);
    if (from !== undefined) go(linkWith({ from, reverted: undefined }));
  }
  return (
    <>
      {(params.reverted || Boolean(receipts?.value?.length)) && (
        <span className="switch">
          <a
            className="button"
            href={linkWith({ reverted: undefined, from: undefined })}
            aria-current={!params.reverted}
          >
            All {count(range.end - range.start)}
          </a>
          <a
            className={reverted > 0 ? 'button bad toned' : 'button'}
            href={linkWith({ reverted: true, from: undefined })}
            aria-current={params.reverted === true}
          >
            {count(reverted)} reverted
          </a>
        </span>
      )}
      {range.end - range.start > PAGE_TXS && (
        <form action={jump}>
          <input
            name="from"
            aria-label="Go to index"
            placeholder="Go to index"
            inputMode="numeric"
            pattern="[\d\s,]+"
            title="A whole number"
            autoComplete="off"
            size={10}
          />
        </form>
      )}
      {listing && listing.indexes.length > 0 && listing.indexes.length < listing.total && (
        <span>
          {span({ start: listing.skipped + 1, end: listing.skipped + listing.indexes.length + 1 })} of{' '}
          {count(listing.total)}
        </span>
      )}
      <Pager to={Object.fromEntries(pages)} />
    </>
  );
}
