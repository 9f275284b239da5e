import { printable } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { conditionOf } from '../condition';
import { useOverview } from '../node/overview';
import { ActorLink } from './links';
import { Notice } from './panel';

/** The trouble of an actor on which a view depends, if it has any. */
export function ActorTrouble({ address }: { readonly address: string }): ReactNode {
  const actor = useOverview().actors.find((each) => each.address === address);
  const { tone, trouble } = actor ? conditionOf(actor) : { tone: 'quiet' as const, trouble: null };
  return (
    trouble && (
      <Notice tone={tone} title={`${actor?.actor} ${trouble.verdict}`}>
        {printable(trouble.detail)} · <ActorLink address={address} />
      </Notice>
    )
  );
}
