/** A round trip on anvil: alice deposits ether, bob buys some on the exchange, and withdraws it with a proof. */
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { startNode } from 'pawl';
import { connect } from 'pawl/client';
import {
  BaseError,
  ContractFunctionRevertedError,
  formatEther,
  parseEther,
  toHex,
  type Address,
  type Hex,
} from 'viem';
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts';
import type exchange from '../app';
import { demoWallet } from '../wallet';
import { startAnvil } from './anvil';
import { bridgedConfig } from './config';
import {
  claimOf,
  compileBridge,
  connectEthereum,
  deployBridge,
  deposit,
  withdraw,
  type Bridge,
} from './ethereum';

const ROOT = fileURLToPath(new URL('../../../../', import.meta.url));

// Without this, a signal would skip the handlers that stop anvil and remove the data.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
const data = mkdtempSync(join(tmpdir(), 'pawl-bridge-'));
process.once('exit', () => rmSync(data, { recursive: true, force: true, maxRetries: 3 }));

const rpc = await startAnvil();
const [posterKey, aliceKey] = [await fundedKey(), await fundedKey()];
process.env.SETTLEMENT_KEY = posterKey;
const ethereum = connectEthereum(rpc, aliceKey);

const bridge = await deployBridge(ethereum, compileBridge(ROOT), await deploySettlement());
console.log(
  `On anvil, the settlement contract is ${bridge.settlement}, and the bridge is ${bridge.address}.`,
);
const config = bridgedConfig(ROOT, { rpc, chainId: await ethereum.getChainId() }, bridge);
const node = await startNode({ data, config, http: { port: 0 }, logLevel: 'warn' });
await roundTrip(node.url ?? '', bridge).finally(() => node.close());
process.exit();

async function roundTrip(url: string, bridge: Bridge): Promise<void> {
  const market = connect<typeof exchange>({ url });
  const origin = (await market.info()).origin ?? '';
  const [alice, bob] = [demoWallet('alice', origin), demoWallet('bob', origin)];
  const bobsAddress = privateKeyToAddress(generatePrivateKey());
  const etherOf = async (address: Address): Promise<string> =>
    formatEther(await ethereum.getBalance({ address }));
  async function arrived(owner: string): Promise<string> {
    let account;
    while (!(account = (await market.query('account', { owner })).result)) await sleep(50);
    return `${account.base} base and ${account.quote} quote`;
  }

  await deposit(ethereum, bridge, alice.owner, parseEther('3'));
  console.log(
    `1. Alice deposits ${await etherOf(bridge.address)} ether. Once that is final, she has ${await arrived(alice.owner)}.`,
  );
  await connect({ url, chain: 'bank' }).submit(
    JSON.stringify({ owner: bob.owner, asset: 'quote', amount: 10_000 }),
  );
  console.log(`2. Bob deposits at the bank, and has ${await arrived(bob.owner)}.`);

  await market.submit(alice.sign({ type: 'place', side: 'sell', price: 4, size: 2000 }));
  const bought = await market.submit(bob.sign({ type: 'place', side: 'buy', price: 4, size: 2000 }), {
    wait: 'executed',
  });
  const { filled } = bought.receipt?.output as { filled: number };
  console.log(`3. Bob buys ${filled} base from Alice, and has ${await arrived(bob.owner)}.`);

  const request = bob.sign({ type: 'withdraw', asset: 'base', amount: filled, to: bobsAddress });
  const { receipt, block } = await market.proveReceipt((await market.submit(request)).id);
  const { withdrawal: id } = receipt.output as { withdrawal: number };
  console.log(`4. Bob withdraws it. The exchange writes withdrawal/${id} in block ${block.number}.`);

  const claim = await claimOf(ethereum, bridge, market, { id, block: block.number });
  const { gasUsed } = await withdraw(ethereum, bridge, claim);
  console.log(
    `5. The bridge checks the proof and pays, for ${gasUsed} gas. Bob has ${await etherOf(bobsAddress)} ether, and the bridge has ${await etherOf(bridge.address)}.`,
  );
  const second = await withdraw(ethereum, bridge, claim).then(() => 'is paid', describeRevert);
  console.log(`6. A second claim ${second}.`);
}

async function fundedKey(): Promise<Hex> {
  const key = generatePrivateKey();
  const params = [privateKeyToAddress(key), toHex(parseEther('100'))];
  await connectEthereum(rpc, key).transport.request({ method: 'anvil_setBalance', params });
  return key;
}

/** As an operator does it. Nobody keeps the owner's key here, since the demo never replaces its poster. */
async function deploySettlement(): Promise<Address> {
  const owner = privateKeyToAddress(generatePrivateKey());
  const command = [join(ROOT, 'dist/cli.js'), 'deploy', '--rpc', rpc, '--owner', owner, '--json'];
  const { stdout } = await promisify(execFile)(process.execPath, command);
  return (JSON.parse(stdout) as { contract: Address }).contract;
}

function describeRevert(error: unknown): string {
  const revert =
    error instanceof BaseError && error.walk((cause) => cause instanceof ContractFunctionRevertedError);
  if (!(revert instanceof ContractFunctionRevertedError)) throw error;
  return `reverts with ${revert.data?.errorName}`;
}
