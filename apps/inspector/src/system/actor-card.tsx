import type { ActorOverview } from '@pawl/protocol';
import type { CSSProperties, ReactNode } from 'react';
import { conditionOf } from '../condition';
import { compact } from '../format';
import { linkTo } from '../routing/views';

export function ActorCard({
  actor,
  style,
}: {
  readonly actor: ActorOverview;
  readonly style?: CSSProperties;
}): ReactNode {
  const { tone, trouble } = conditionOf(actor);
  const figures = { mail: actor.mailbox.messages, lag: actor.lag };
  return (
    <a className={`card ${tone}`} style={style} href={linkTo('actors', { address: actor.address })}>
      <b>
        <span>
          {actor.chain !== null && <span className="unseen">{actor.chain}/</span>}
          {actor.actor}
        </span>
        <i className={`dot ${tone}`} />
      </b>
      <code title={actor.state}>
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
          {actor.restarts > 0 && (
            <span className="some" title="Restarts">
              ↻{compact(actor.restarts)}
            </span>
          )}
        </small>
      )}
    </a>
  );
}
