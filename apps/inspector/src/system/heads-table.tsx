import { printable, type Heads } from '@pawl/protocol';
import { Fragment, type ReactNode } from 'react';
import { LEVELS, numbersAt } from '../chain/levels';
import { count } from '../format';
import { linkTo } from '../routing/views';

export function HeadsTable({ chain, heads }: { readonly chain: string; readonly heads: Heads }): ReactNode {
  const { blocked } = heads;
  const text = (number: number | undefined): string => (number === undefined ? '–' : count(number));
  return (
    <a className="heads" href={linkTo('chains', { chain })}>
      <span>
        <span className="unseen">The heads of {chain}</span>
      </span>
      <small>local</small>
      <small>cross</small>
      {LEVELS.map((level) => {
        const { local, cross } = numbersAt(heads, level);
        return (
          <Fragment key={level}>
            <small>{level}</small>
            <b>{text(local)}</b>
            <b className={blocked && cross !== local ? 'warn toned' : undefined}>{text(cross)}</b>
          </Fragment>
        );
      })}
      {blocked && (
        <em className="warn toned" title={printable(blocked.reason)}>
          held by{' '}
          {blocked.source ? `${blocked.source.chain} block ${count(blocked.source.block)}` : 'a bad message'}
        </em>
      )}
    </a>
  );
}
