import type { ActorOverview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { conditionOf } from '../condition';
import { bytes, count } from '../format';
import { WithList } from '../frame/with-list';
import { useOverview } from '../node/overview';
import { useAnswer } from '../node/use-loaded';
import { JsonTree } from '../parts/json-tree';
import { OffsetLink } from '../parts/links';
import { LongText } from '../parts/long-text';
import { Badge, Empty, Facts, Heading, Notice, NotFound, Panel, Pending } from '../parts/panel';
import { linkTo, type Params } from '../routing/views';
import { Statechart } from './statechart';
import { Steps } from './steps';

const EVERY_MS = 500;

export function ActorView({ address }: Params<'actors'>): ReactNode {
  const { chains, actors } = useOverview();
  // A witness's actors are on a stream that is no chain.
  const streams = new Set([...chains.map(({ name }) => name), null, ...actors.map(({ chain }) => chain)]);
  const ordered = [...streams].flatMap((chain) => actors.filter((actor) => actor.chain === chain));
  const actor = ordered.find((each) => each.address === (address ?? each.address));
  const items = ordered.map((each) => ({
    group: each.chain ?? 'All chains',
    name: each.actor,
    link: linkTo('actors', { address: each.address }),
    tone: conditionOf(each).tone,
    isCurrent: each === actor,
  }));
  return (
    <WithList label="Actors" items={items}>
      {actor ? (
        <Actor key={actor.address} actor={actor} />
      ) : (
        <NotFound title="This node has no such actor" back={linkTo('actors')}>
          {`None of its actors has the address "${address}".`}
        </NotFound>
      )}
    </WithList>
  );
}

function Actor({ actor }: { readonly actor: ActorOverview }): ReactNode {
  const { address, chain, lastCrash } = actor;
  const { chains, eventTypes } = useOverview();
  const { value: detail, error } = useAnswer('actor', { address }, { againInMs: EVERY_MS });
  const { tone, trouble } = conditionOf(actor);
  const runs = actor.health !== 'stopped';
  const hasPage = chains.some(({ name }) => name === chain);
  const events = { chain: chain ?? undefined, actor: actor.actor in eventTypes ? actor.actor : undefined };
  return (
    <div className="page actor">
      <Heading
        title={actor.actor}
        within={
          chain === null
            ? undefined
            : { name: chain, link: hasPage ? linkTo('chains', { chain }) : linkTo('node') }
        }
      >
        <Badge tone={tone}>{trouble?.word ?? actor.health}</Badge>
        {runs && <Load {...actor} />}
        <a className="button" href={linkTo('journal', events)}>
          Its events
        </a>
      </Heading>
      {trouble && (
        <Notice tone={tone} title={`${actor.actor} ${trouble.verdict}`}>
          <LongText text={trouble.detail} />
        </Notice>
      )}
      {!trouble && lastCrash && (
        <Notice tone="quiet" title="It has crashed before">
          <LongText text={lastCrash} />
        </Notice>
      )}
      {(!detail || error) && <Pending error={error} part="The actor" />}
      {detail && (
        <>
          <Statechart chart={detail.chart} active={detail.active} taken={detail.taken} runs={runs} />
          <div className="below">
            <Steps steps={detail.steps} stopped={!runs} />
            <Panel title="Durable state" aside={<OffsetLink offset={detail.offset} isNamed />} scrolls>
              {detail.state === null ? (
                <Empty title="It keeps none">This actor only reports to others.</Empty>
              ) : (
                <JsonTree value={detail.state} depth={1} />
              )}
            </Panel>
          </div>
        </>
      )}
    </div>
  );
}

function Load({ mailbox, lag, restarts }: ActorOverview): ReactNode {
  const mail = count(mailbox.messages) + (mailbox.bytes > 0 ? ` · ${bytes(mailbox.bytes)}` : '');
  return <Facts of={{ mailbox: mail, lag: count(lag), restarts: count(restarts) }} />;
}
