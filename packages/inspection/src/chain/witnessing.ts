import { LOG_NAMES, signedHead, witnessedHead } from '@pawl/actors';
import type { Quorum, Witnessing } from '@pawl/protocol';
import type { ChainAt } from '../reading';

export function witnessingOf({ node, states, chain }: ChainAt): Witnessing {
  const policy = node.config.chains[chain]?.witnesses?.policy;
  return {
    quorum: policy ? inWords(policy.quorum) : null,
    logs: LOG_NAMES.map((log) => ({
      log,
      signed: signedHead(states, chain, log)?.size ?? 0,
      witnessed: witnessedHead(node, chain, log),
    })),
    witnesses: node.status().chains.find(({ name }) => name === chain)?.witnessed?.witnesses ?? [],
  };
}

function inWords(quorum: Quorum | null): string {
  if (quorum === null) return 'none';
  if (!('members' in quorum)) return quorum.name;
  const members = quorum.members.map((member) =>
    'members' in member ? `(${inWords(member)})` : member.name,
  );
  return `${quorum.threshold} of ${members.join(', ')}`;
}
