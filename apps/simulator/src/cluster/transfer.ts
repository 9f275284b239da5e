import { PawlError } from '@pawl/protocol';
import type { Cluster, MemberHost } from './host';

/** As an operator, who may ask a member that only believes that it leads. */
export async function transfer(cluster: Cluster, from: MemberHost, to: MemberHost): Promise<void> {
  const { world, store } = cluster;
  const earlier = Math.max(0, store.leaders.length - 1);
  await from.life?.wait(0);
  try {
    const membership = from.member?.node.cluster;
    if (!membership) return;
    await membership.transfer(to.url);
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    if (error.detail.endsWith('still leads')) world.reach('lead kept after an offer');
    return;
  }
  if (!store.leaders.slice(earlier).includes(to.url))
    world.fail(
      'Answers are right',
      `${from.name} says that it handed the lead to ${to.name}, which has not led since`,
    );
}

/** The worst moments for a chosen member to die are those at which an offer moves on. */
export function strikeAtOffers({ world, store, hosts }: Cluster): void {
  store.watchers.add((key) => {
    const offer = key.toString().endsWith('/offer') && store.read<{ to: string; stage: string }>(key);
    if (!offer) return;
    if (offer.stage === 'accepted') world.reach('commits held for a transfer');
    if (offer.stage === 'taken') world.reach('lead transferred');
    const { name, life } = hosts.find(({ url }) => url === offer.to) as MemberHost;
    if (life && world.strikes('chosen member killed', name)) life.after(0, () => life.end('kill'));
  });
}
