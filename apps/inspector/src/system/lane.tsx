import type { ActorOverview, ChainInfo, Flow } from '@pawl/protocol';
import { useMemo, type CSSProperties, type ReactNode } from 'react';
import { compact, counted } from '../format';
import { Badge } from '../parts/panel';
import { curveThrough, type Point } from '../parts/routing';
import { useSize } from '../parts/use-size';
import { links } from '../route';
import { ActorCard } from './actor-card';
import { CARD, CLIENTS, layOutLane, type Wiring } from './lane-layout';

interface LaneProps {
  readonly chain: ChainInfo;
  readonly actors: readonly ActorOverview[];
  readonly flows: readonly Flow[];
  readonly stopped: boolean;
}

/** The actors of one chain, and the messages between them. */
export function Lane({ chain, actors, flows, stopped }: LaneProps): ReactNode {
  const [ref, { width: room }] = useSize();
  const addresses = actors.map(({ address }) => address);
  const lane = useMemo(
    () => (room > 0 && addresses.length > 0 ? layOutLane(addresses, flows, room) : null),
    [addresses.join(), room],
  );

  function centredOn(id: string, { width, height }: typeof CARD): CSSProperties {
    const { x = 0, y = 0 } = lane?.places.get(id) ?? {};
    return { left: x - width / 2, top: y - height / 2, width, height };
  }

  return (
    <section ref={ref} className="lane" aria-label={chain.name}>
      <header>
        <a href={links.chain(chain.name)}>{chain.name}</a>
        <span>{chain.kind === 'followed' ? 'followed EVM chain' : counted(chain.size, 'transaction')}</span>
        {chain.paused && <Badge tone="warn">paused</Badge>}
      </header>
      {lane && (
        <div className="graph" style={{ width: lane.width, height: lane.height }}>
          <svg width={lane.width} height={lane.height}>
            {lane.wires.map(
              (wire, i) => flows[i] && <Wire key={i} flow={flows[i]} stopped={stopped} {...wire} />,
            )}
          </svg>
          {lane.places.has(CLIENTS.id) && (
            <span className="clients" style={centredOn(CLIENTS.id, CLIENTS)}>
              clients
            </span>
          )}
          {actors.map((actor) => (
            <ActorCard key={actor.address} actor={actor} style={centredOn(actor.address, CARD)} />
          ))}
        </div>
      )}
    </section>
  );
}

type WireProps = Wiring & { readonly flow: Flow; readonly stopped: boolean };

function Wire({ flow: { from, to, label: name, perSecond }, points, label, stopped }: WireProps): ReactNode {
  const [before, tip] = points.slice(-2) as [Point, Point];
  const back = tip.x > before.x ? -6 : 6;
  const path = curveThrough(points);
  return (
    <g className={perSecond > 0 ? 'wire flowing' : 'wire'} aria-label={`${from ?? 'clients'} to ${to}`}>
      <path d={path} />
      {perSecond > 0 && <path className={perSecond < 20 ? 'traffic' : 'traffic heavy'} d={path} />}
      <polygon points={`${tip.x},${tip.y} ${tip.x + back},${tip.y - 3} ${tip.x + back},${tip.y + 3}`} />
      <text x={label.x} y={label.y}>
        {name} {!stopped && <tspan>{compact(perSecond)}/s</tspan>}
      </text>
    </g>
  );
}
