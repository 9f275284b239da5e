// What `--accept-fork` cannot accept: a witness or a contract that has seen more would never take the chain again.
import {
  cosignedHead,
  LOG_NAMES,
  LOG_TITLES,
  enteredTo,
  probeWitness,
  sequencer,
  signedHead,
} from '@pawl/actors';
import {
  STORED_LOGS,
  witness,
  WITNESS_STREAM,
  type LogName,
  type Seen,
  type SettlementChain,
} from '@pawl/actors';
import { rootMessage } from '@pawl/journal';
import { blockLogOrigin, ConfigError, meetsQuorum, printable, rootAt, toHex } from '@pawl/protocol';
import type { Policy, PolicyWitness } from '@pawl/protocol';
import { callWitnessOverHttp } from './call-witness';
import type { Node } from './node';
import { chainIdentity, openEvmSettings, type Adapters } from './ports';

const FIND_MORE = 'Continue from a newer backup, or from a mirror that holds more.';

export interface ForkCheck extends Pick<
  Adapters,
  'signer' | 'witnessSigner' | 'callWitness' | 'openSettlement'
> {
  /** True if the directory may be an old copy, so that the node's own witness may have cosigned more than it holds. */
  readonly mayBeOld: boolean;
}

/** Throws a `ConfigError` that names the party. It writes nothing, so call it before the actors start. */
export async function refuseSeenFork(node: Node, check: ForkCheck): Promise<void> {
  const done = new AbortController();
  try {
    const { accounts } = await openEvmSettings(node.config, done.signal, check.openSettlement);
    const checks = Object.entries(node.config.chains).flatMap(
      ([chain, { witnesses, settlement, retired, mirror }]) => {
        const [account, contract] = [accounts.get(chain), settlement.kind === 'evm' && settlement.contract];
        return [
          ...(witnesses && !retired && !mirror ? [checkWitnesses(node, chain, witnesses.policy, check)] : []),
          ...(account && contract ? [checkContract(node, chain, contract, account)] : []),
        ];
      },
    );
    // All are waited for, since each may be reading the journal.
    for (const result of await Promise.allSettled(checks))
      if (result.status === 'rejected') throw result.reason;
  } finally {
    done.abort();
  }
}

function refusal(chain: string, reason: string): ConfigError {
  return new ConfigError(`--accept-fork cannot continue "${chain}": ${printable(reason)}`);
}

/** Witnesses that give no answer are passed over only if every quorum includes one that did answer. */
async function checkWitnesses(node: Node, chain: string, policy: Policy, check: ForkCheck): Promise<void> {
  const asked = policy.witnesses
    .filter(({ supported }) => supported)
    .flatMap((each) =>
      LOG_NAMES.map(async (log) => ({ ...each, log, seen: await seenBy(each, node, chain, log, check) })),
    );
  const silent = new Map<string, string>();
  for (const { name, log, seen } of await Promise.all(asked)) {
    if (seen.kind === 'unknown') {
      silent.set(name, `${name} (${seen.trouble})`);
      continue;
    }
    const held = heldOf(node, chain, log);
    const cosigned = `the witness ${name} has cosigned size ${seen.size} of its ${LOG_TITLES[log]}`;
    if (seen.kind === 'another history')
      throw refusal(chain, `${cosigned}, and refuses this directory's root at that size. ${FIND_MORE}`);
    if (seen.size > held)
      throw refusal(chain, `${cosigned}, and this directory holds only ${held}. ${FIND_MORE}`);
  }
  if (silent.size === 0) return;
  const witnesses = [...silent.values()].join(', ');
  if (meetsQuorum(policy, new Set(silent.keys())))
    throw refusal(
      chain,
      `these witnesses could not be asked, and are enough to have finalized more than this directory holds: ${witnesses}. ` +
        'Start again once they answer, or take them out of the policy.',
    );
  node.logger.warn(
    'Some witnesses could not be asked. If they have seen more, they will never cosign this chain again',
    {
      chain,
      witnesses,
    },
  );
}

/** Transactions that are sequenced and not yet batched count, since their batch will have the same tree. */
function heldOf({ log }: Node, chain: string, name: LogName): number {
  return name === 'txs' ? log.durable.of(sequencer, chain).size : enteredTo(log.durable, chain);
}

async function seenBy(
  asked: PolicyWitness,
  node: Node,
  chain: string,
  log: LogName,
  check: ForkCheck,
): Promise<Seen> {
  const { signer, witnessSigner, callWitness = callWitnessOverHttp, mayBeOld } = check;
  const identity = chainIdentity(node.log, node.config, signer, chain);
  const origin = log === 'txs' ? identity.origin : blockLogOrigin(identity.origin);
  const states = node.log.durable;
  if (!witnessSigner || toHex(witnessSigner.publicKey) !== toHex(asked.key.publicKey))
    return probeWitness({ callWitness, clock: node.clock }, asked, {
      origin,
      signer,
      newest: signedHead(states, chain, log),
    });
  // The node's own witness does not listen yet.
  if (mayBeOld)
    return { kind: 'unknown', trouble: 'it is this node, whose record may be as old as the directory' };
  return { kind: 'size', size: cosignedHead(states.of(witness, WITNESS_STREAM), origin).size };
}

async function checkContract(
  { log }: Node,
  chain: string,
  address: string,
  account: SettlementChain,
): Promise<void> {
  const contract = `the contract ${address}`;
  const posted = await postedTo(address, account).catch((error: unknown) => {
    throw refusal(
      chain,
      `${contract} could not be asked: ${rootMessage(error)}. Start again once its RPC answers.`,
    );
  });
  const held = enteredTo(log.durable, chain);
  if (posted.size > held)
    throw refusal(
      chain,
      `${contract} holds ${posted.size} blocks, and this directory holds only ${held}. ${FIND_MORE}`,
    );
  if (posted.size === 0) return;
  const root = await log.read((view) => rootAt(posted.size, STORED_LOGS.blocks.tileReader(view, chain)));
  if (root !== posted.root)
    throw refusal(
      chain,
      `${contract} holds another history of its first ${posted.size} blocks. ${FIND_MORE}`,
    );
}

async function postedTo(address: string, account: SettlementChain): Promise<{ size: number; root: string }> {
  const tip = await account.block('latest');
  const posted = tip && (await account.contractAt(address, tip.height));
  if (!posted) throw new Error('the RPC knows no settlement contract at that address');
  return posted;
}
