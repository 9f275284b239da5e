import { readFile } from 'node:fs/promises';
import { deployOverRpc, isAddress, settleOverRpc } from '@pawl/evm';
import { distFile, isHttpUrl, requireEnv } from '@pawl/node';
import { UsageError } from '../failure';
import { notice, printJson, printLine } from '../output';
import type { DeployFlags } from './deploy';

export async function deploy(flags: DeployFlags): Promise<void> {
  const owner = await addressIn('--owner', flags.owner);
  const named = flags.poster === undefined ? null : await addressIn('--poster', flags.poster);
  const chain = await settleOverRpc(
    rpcUrl(flags),
    requireEnv(flags.keyEnv, '--key-env'),
    new AbortController().signal,
  );
  if (!chain) throw new UsageError(`${flags.keyEnv} must hold a secp256k1 private key: 64 hex digits`);
  const poster = named ?? chain.address;
  if (owner === poster)
    throw new UsageError(
      '--owner must not be the poster, or whoever steals the posting key could never be replaced',
    );

  const compiled = await readFile(distFile('contracts/PawlSettlement.json'), 'utf8');
  const deployed = await deployOverRpc({
    chain,
    bytecode: (JSON.parse(compiled) as { bytecode: string }).bytecode,
    owner,
    poster,
    timeoutMs: flags.timeout * 1000,
    onSent: ({ txHash, chainId, contract }) =>
      notice(`Sent ${txHash} to chain ${chainId}. Waiting for it to create ${contract}`),
  }).catch(explainRpcFailure);
  if (flags.json) return printJson({ ...deployed, owner, poster });

  const paysForPosts = poster === chain.address;
  notice(`Created. It takes posts from ${poster}, and its owner is ${owner}.`);
  notice('Put this under your chain in pawl.yaml:');
  printLine('settlement:');
  printLine('  kind: evm');
  printLine(`  contract: '${deployed.contract}'`);
  printLine(`  chainId: ${deployed.chainId}`);
  printLine(
    flags.rpc !== undefined && isBare(flags.rpc) ? `  rpc: ${flags.rpc}` : `  rpcEnv: ${flags.rpcEnv}`,
  );
  printLine(
    paysForPosts ? `  keyEnv: ${flags.keyEnv}` : `  keyEnv: POSTER_KEY # must hold the key of ${poster}`,
  );
}

/** No error repeats the text, which may be a key that was pasted in by mistake. */
async function addressIn(flag: string, text: string): Promise<string> {
  if (!/^0x[0-9a-f]{40}$/i.test(text))
    throw new UsageError(`${flag} must be an address: 0x and 40 hex digits`);
  if (/^0x0+$/.test(text)) throw new UsageError(`${flag} must not be the zero address`);
  if (!(await isAddress(text))) throw new UsageError(`${flag} has a wrong checksum, so it may be mistyped`);
  return text.toLowerCase();
}

function rpcUrl({ rpc, rpcEnv }: DeployFlags): string {
  const url = rpc ?? requireEnv(rpcEnv, '--rpc-env');
  if (isHttpUrl(url)) return url;
  throw new UsageError(`${rpc === undefined ? `${rpcEnv} must hold` : '--rpc must be'} an http or https URL`);
}

/** Providers put their keys in the other parts of a URL, and those do not belong in a config. */
function isBare(url: string): boolean {
  const { href, origin } = new URL(url);
  return href === `${origin}/`;
}

function explainRpcFailure(error: Error & { kind?: string }): never {
  if (error.kind !== 'unreachable') throw error;
  throw new Error(`cannot reach the EVM node: ${error.message}`, { cause: error });
}
