import type { ActorOverview, ChainOverview, Flow } from '@pawl/protocol';
import { useMemo, type CSSProperties, type ReactNode } from 'react';
import { compact, counted } from '../format';
import { Badge } from '../parts/panel';
import { useSize, type Size } from '../parts/use-size';
import { curveThrough, type Point } from '../parts/wires';
import { linkTo } from '../routing/views';
import { ActorCard } from './actor-card';
import { CARD, CLIENTS, layOutLane, type LaneLayout, type Wiring } from './lane-layout';

interface LaneProps {
  readonly chain: ChainOverview;
  readonly actors: readonly ActorOverview[];
  readonly flows: readonly Flow[];
  readonly stopped: boolean;
}

/** The actors of one chain, and if there is room the messages between them. */
export function Lane({ chain, ...contents }: LaneProps): ReactNode {
  const [ref, { width: room }] = useSize();
  const { actors, flows } = contents;
  const addresses = actors.map(({ address }) => address);
  const lane = useMemo(
    () => (room > 0 && flows.length > 0 ? layOutLane(addresses, flows, room) : null),
    [addresses.join(), flows.length, room],
  );
  return (
    <section ref={ref} className="lane" aria-label={chain.name}>
      <header>
        <a href={linkTo('chains', { chain: chain.name })}>{chain.name}</a>
        <span>{chain.kind === 'followed' ? 'followed EVM chain' : counted(chain.size, 'transaction')}</span>
        {chain.paused && <Badge tone="warn">paused</Badge>}
        {chain.isRetired && <Badge tone="quiet">retired</Badge>}
      </header>
      {lane ? (
        <WiredCards lane={lane} {...contents} />
      ) : (
        <div className="cards">
          {actors.map((actor) => (
            <ActorCard key={actor.address} actor={actor} />
          ))}
        </div>
      )}
    </section>
  );
}

function WiredCards({
  lane,
  actors,
  flows,
  stopped,
}: Omit<LaneProps, 'chain'> & { readonly lane: LaneLayout }): ReactNode {
  const { width, height, scale, places, wires, isNamed } = lane;
  function centredOn(id: string, size: Size): CSSProperties {
    const { x = 0, y = 0 } = places.get(id) ?? {};
    return { left: x - size.width / 2, top: y - size.height / 2, width: size.width, height: size.height };
  }
  return (
    <div className="graph" style={{ width, height, scale, marginBottom: (scale - 1) * height }}>
      <svg width={width} height={height}>
        {wires.map(
          (wire, i) => flows[i] && <Wire key={i} flow={flows[i]} {...{ stopped, isNamed }} {...wire} />,
        )}
      </svg>
      {places.has(CLIENTS.id) && (
        <span className="clients" style={centredOn(CLIENTS.id, CLIENTS)}>
          clients
        </span>
      )}
      {actors.map((actor) => (
        <ActorCard key={actor.address} actor={actor} style={centredOn(actor.address, CARD)} />
      ))}
    </div>
  );
}

type WireProps = Wiring & { readonly flow: Flow; readonly stopped: boolean; readonly isNamed: boolean };

function Wire({
  flow: { from, to, label: name, perSecond },
  points,
  label,
  stopped,
  isNamed,
}: WireProps): ReactNode {
  const [before, tip] = points.slice(-2) as [Point, Point];
  const back = tip.x > before.x ? -6 : 6;
  const path = curveThrough(points);
  const rate = stopped ? '' : `${compact(perSecond)}/s`;
  return (
    <g className={perSecond > 0 ? 'wire flowing' : 'wire'}>
      <title>{`${from ?? 'clients'} to ${to}: ${name} ${rate}`}</title>
      <path d={path} />
      {perSecond > 0 && <path className={perSecond < 20 ? 'traffic' : 'traffic heavy'} d={path} />}
      <polygon points={`${tip.x},${tip.y} ${tip.x + back},${tip.y - 3} ${tip.x + back},${tip.y + 3}`} />
      <text x={label.x} y={label.y + 3.5}>
        {isNamed && `${name} `}
        {(isNamed || perSecond > 0) && <tspan>{rate}</tspan>}
      </text>
    </g>
  );
}
