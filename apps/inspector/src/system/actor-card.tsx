import type { ActorOverview } from '@pawl/protocol';
import type { CSSProperties, ReactNode } from 'react';
import { conditionOf } from '../condition';
import { compact } from '../format';
import { links } from '../route';

export function ActorCard({
  actor,
  style,
}: {
  readonly actor: ActorOverview;
  readonly style?: CSSProperties;
}): ReactNode {
  const { tone, trouble } = conditionOf(actor);
  const figures = { mail: actor.mailbox.messages, lag: actor.lag, restarts: actor.restarts };
  return (
    <a className={`card ${tone}`} style={style} href={links.actor(actor.address)} aria-label={actor.address}>
      <b>
        {actor.actor}
        <i className={`dot ${tone}`} />
      </b>
      <code>
        {trouble && trouble.word !== actor.state && `${trouble.word}: `}
        {actor.state}
      </code>
      {actor.health !== 'stopped' && (
        <small>
          {Object.entries(figures).map(([name, value]) => (
            <span key={name}>
              {name} <span className={value > 0 ? 'some' : undefined}>{compact(value)}</span>
            </span>
          ))}
        </small>
      )}
    </a>
  );
}
