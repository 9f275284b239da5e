import { chainsAmong, type Config, type Node } from '@pawl/node';
import { ConfigError } from '@pawl/protocol';

/**
 * Why a follower's actors would not start, told while its leader lives and not when it is needed. It makes no
 * request, and loads no app.
 */
export async function configFault(
  node: Node,
  checkEvmSettings: () => Promise<unknown>,
): Promise<string | null> {
  const mayLead = !node.config.cluster?.readOnly;
  try {
    node.checkConfig();
    if (mayLead) await checkEvmSettings();
    return null;
  } catch (error) {
    if (error instanceof ConfigError)
      return mayLead ? `this node cannot lead: ${error.message}` : error.message;
    throw error;
  }
}

export function unlistedChain({ config, log }: Node): string | null {
  const unlisted = chainsAmong(log.journal.streams).find(
    (name) => !Object.hasOwn(config.chains, name) && !Object.hasOwn(config.follow, name),
  );
  return unlisted === undefined
    ? null
    : `the config leaves out the chain "${unlisted}", so this node cannot serve it or lead`;
}

/** The names of the chains that only an EVM chain, witnesses or an operator may finalize. */
export function settledOutside({ chains }: Config): string[] {
  return Object.entries(chains).flatMap(([name, { settlement }]) =>
    settlement.kind === 'local' ? [] : name,
  );
}
