import { printable, type Overview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { count } from '../format';
import type { Outage } from '../node/outage';
import { troublesOf } from '../node/troubles';
import { Badge } from '../parts/panel';
import { linkTo } from '../routing/views';

interface StatusProps {
  readonly overview: Overview | null;
  readonly outage: Outage | undefined;
}

/** What is true of the node as a whole. It is on every page. */
export function NodeStatus({ overview, outage }: StatusProps): ReactNode {
  const cluster = overview?.cluster;
  return (
    <div className="node-status">
      {cluster && (
        <a className="fact" href={linkTo('node')}>
          <b>{cluster.role}</b> {cluster.role !== 'leader' && `${count(cluster.lag)} behind`}
        </a>
      )}
      {overview && (
        <a className="fact" href={linkTo('journal')}>
          offset <b>{count(overview.watermarks.low)}</b>
        </a>
      )}
      <span role="status">
        {outage ? <Badge tone="warn">{outage.word}</Badge> : overview && <Health overview={overview} />}
      </span>
    </div>
  );
}

function Health({ overview }: { readonly overview: Overview }): ReactNode {
  const { stopped, readOnly, cluster } = overview;
  const [worst, ...others] = troublesOf(overview);
  if (worst)
    return (
      <>
        <a className={`badge ${worst.tone}`} href={worst.link} title={printable(worst.detail)}>
          <span>{worst.title}</span>
        </a>
        {others[0] && (
          <a
            className={`badge more ${others[0].tone}`}
            href={linkTo('system')}
            title={others.map(({ title }) => title).join('\n')}
          >
            <span>{others.length} more</span>
          </a>
        )}
      </>
    );
  if (stopped) return <Badge tone="quiet">Stopped node</Badge>;
  return <Badge tone="good">{readOnly && !cluster ? 'Read-only' : 'Live'}</Badge>;
}
