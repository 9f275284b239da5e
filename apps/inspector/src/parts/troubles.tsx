import { printable } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { useOverview } from '../node/overview';
import { troublesOf, type Trouble } from '../node/troubles';
import { linkTo } from '../routing/views';
import { Notice } from './panel';

/** A notice for each of the node's troubles that matters to a view. */
export function Troubles({ where }: { where?(trouble: Trouble): boolean }): ReactNode {
  return troublesOf(useOverview())
    .filter((trouble) => where?.(trouble) ?? true)
    .map(({ tone, title, detail, link }) => (
      <Notice key={title} tone={tone} title={title}>
        {printable(detail)} · <a href={link}>More</a>
      </Notice>
    ));
}

export function ActorTrouble({ address }: { readonly address: string }): ReactNode {
  return <Troubles where={({ link }) => link === linkTo('actors', { address })} />;
}
