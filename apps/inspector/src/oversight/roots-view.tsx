import type { RootPage } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { clockOrDay, counted } from '../format';
import type { TabProps } from '../frame/chain-frame';
import { TabHeading } from '../frame/tab-heading';
import { LIVE, useAnswer } from '../node/use-loaded';
import { ActorTrouble } from '../parts/troubles';
import { NumberLink } from '../parts/links';
import { Lines } from '../parts/long-text';
import { Empty, Panel, Pending } from '../parts/panel';
import { Pager } from '../parts/pager';
import { Table } from '../parts/table';
import { go } from '../routing/navigation';
import { linkTo } from '../routing/views';
import { keyFromText } from '../parts/key-text';
import { Verdict } from '../trust/verdict';
import { useVerified } from '../trust/verifier-key';
import { WhyNoProof } from '../trust/why-no-proof';

export function RootsView({ chain, params: { below } }: TabProps<'roots'>): ReactNode {
  const { name, hasRoots, heads } = chain;
  const { value: page, error } = useAnswer('roots', { chain: name, below }, { ...LIVE, keep: true });
  const checkpoint = useVerified(chain, 'block log', (client) => client.blockLog.checkpoint(), LIVE);
  const pages = {
    Newest: below !== undefined && linkTo('roots', { chain: name }),
    Older: page && page.next !== null && linkTo('roots', { chain: name, below: page.next }),
  };
  const prove = (form: FormData): void =>
    go(linkTo('state', { chain: name, key: keyFromText(form.get('key') as string) }));
  const unlogged = page ? (heads.localUnsafe?.number ?? -1) + 1 - page.loggedTo : 0;
  return (
    <>
      <TabHeading chain={name} title="state roots">
        {hasRoots && (
          <form className="row" action={prove}>
            <input
              className="mono"
              name="key"
              aria-label="Key to prove"
              placeholder="Key"
              required
              autoComplete="off"
              spellCheck={false}
            />
            <button>Prove</button>
          </form>
        )}
      </TabHeading>
      <ActorTrouble address={`${name}/state-tree`} />
      <ActorTrouble address={`${name}/block-log`} />
      <Verdict
        chain={chain}
        checks={{ "the block log's checkpoint": checkpoint }}
        unsigned={['the list of roots']}
        otherwise="There is no checkpoint to check yet."
      />
      <Panel
        title="Block log"
        aside={checkpoint.value && `covers ${counted(checkpoint.value.size, 'block')}`}
      >
        {checkpoint.value ? <Lines text={checkpoint.value.text} /> : <WhyNoProof error={checkpoint.error} />}
        <p className="footnote">
          {unlogged > 0
            ? `${counted(unlogged, 'sealed block waits', 'sealed blocks wait')} for ${hasRoots ? 'the next state root' : 'the next checkpoint'}.`
            : page && 'Every sealed block is in the log.'}
        </p>
      </Panel>
      <Panel title="State roots" aside={<Pager to={pages} />}>
        {!page && <Pending error={error} part="The roots" />}
        {page?.roots.length === 0 && <NoRoots page={page} />}
        <Table
          rows={page?.roots ?? []}
          keyOf={({ block }) => block}
          columns={[
            {
              title: 'After block',
              width: 92,
              className: 'number',
              cell: ({ block }) => <NumberLink chain={name} kind="block" number={block} />,
            },
            { title: 'Time', width: 104, className: 'faded optional', cell: ({ time }) => clockOrDay(time) },
            { title: 'Root', className: 'mono soft wraps', cell: ({ root }) => root },
          ]}
        />
      </Panel>
    </>
  );
}

function NoRoots({ page: { isEnabled, next } }: { readonly page: RootPage }): ReactNode {
  if (isEnabled === false)
    return (
      <Empty title="The chain computes no state roots">
        The setting <code>stateRoots</code> turns them on, so that the value of a key can be proved.
      </Empty>
    );
  return (
    <Empty
      title={next === null ? 'No block here has a state root' : 'None of these blocks has a state root'}
    />
  );
}
