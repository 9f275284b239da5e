import type { Overview } from '@pawl/protocol';
import { conditionOf, type Tone } from '../condition';
import { linkTo } from '../routing/views';

export interface Trouble {
  readonly tone: Tone;
  readonly title: string;
  readonly detail: string;
  /** The page that tells more. */
  readonly link: string;
  /** Null if it is the whole node's. */
  readonly chain: string | null;
}

/** All that is wrong with the node, the worst first. */
export function troublesOf({ actors, chains, cluster, objectStore }: Overview): Trouble[] {
  const troubles: Trouble[] = [];
  const onNode = (title: string, detail: string | null | undefined): unknown =>
    detail && troubles.push({ tone: 'warn', title, detail, link: linkTo('node'), chain: null });
  const noLeader = cluster?.leader === null ? 'No leader is known, so writes wait.' : null;
  onNode('The cluster has trouble', cluster?.trouble ?? noLeader);
  onNode('The object store has trouble', objectStore?.trouble);

  const halted = chains.filter(({ mirror }) => mirror?.halted);
  for (const { name: chain, mirror } of halted) {
    const [title, detail] = [`The mirror of ${chain} has halted`, mirror?.halted?.finding ?? ''];
    troubles.push({ tone: 'bad', title, detail, link: linkTo('mirror', { chain }), chain });
  }
  for (const { name: chain, heads } of chains) {
    // A message whose source is only behind will let go by itself.
    if (!heads.blocked || /^(waiting|future|unfetched)/.test(heads.blocked.reason)) continue;
    const title = `A bad message holds the heads of ${chain}`;
    troubles.push({
      tone: 'warn',
      title,
      detail: heads.blocked.reason,
      link: linkTo('chains', { chain }),
      chain,
    });
  }
  for (const actor of actors) {
    const { address } = actor;
    const { tone, trouble } = conditionOf(actor);
    if (!trouble || halted.some(({ name }) => address === `${name}/mirror`)) continue;
    troubles.push({
      tone,
      title: `${address} ${trouble.verdict}`,
      detail: trouble.detail,
      link: linkTo('actors', { address }),
      chain: actor.chain,
    });
  }
  return troubles.sort((a, b) => Number(b.tone === 'bad') - Number(a.tone === 'bad'));
}
