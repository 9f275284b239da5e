import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { compileSolidity } from '@pawl/contract';
import { connect } from 'pawl/client';
import { encodeFunctionData, parseEther, toHex } from 'viem';
import { bridgedConfig } from '../apps/exchange/src/bridge-demo/config';
import * as evm from '../apps/exchange/src/bridge-demo/ethereum';
import { demoWallet } from '../apps/exchange/src/wallet';
import { ANVIL_ACCOUNTS, startAnvil } from './support/anvil';
import { scratchDirectory } from './support/cleanup';
import { eventually } from './support/eventually';
import { runPawl, startServer } from './support/process';

const ROOT = join(__dirname, '..');
const [POSTER, TRADER] = ANVIL_ACCOUNTS;
const [BOB, THIEF] = ['0b', 'ee'].map((byte) => `0x${byte.repeat(20)}`);

/** It refuses ether until it has a call, and then makes that call while it is being paid. */
const RECIPIENT = `// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;
contract Recipient {
  bytes private call;
  function arm(bytes calldata data) external { call = data; }
  receive() external payable {
    require(call.length > 0);
    if (address(this).balance > msg.value) return;
    (bool paidAgain, ) = msg.sender.call(call);
    if (paidAgain) delete call;
  }
}`;

test('the bridge takes a deposit, and pays each withdrawal once, to its recipient alone', async () => {
  const anvil = await startAnvil();
  await anvil.rpc('evm_setAutomine', true);
  const env = { SETTLEMENT_KEY: POSTER.key };
  const deployed = await runPawl(['deploy', '--rpc', anvil.url, '--owner', TRADER.address, '--json'], {
    env,
  });
  const ethereum = evm.connectEthereum(anvil.url, TRADER.key);
  const balanceOf = (address) => ethereum.getBalance({ address });
  const compiled = evm.compileBridge(ROOT);
  const bridge = await evm.deployBridge(ethereum, compiled, JSON.parse(deployed.stdout).contract);
  const twin = await evm.deployBridge(ethereum, compiled, bridge.settlement);
  await expect(evm.deployBridge(ethereum, compiled, TRADER.address)).rejects.toThrow('reverted');
  await anvil.rpc('anvil_setBalance', twin.address, toHex(parseEther('10')));
  const { Recipient } = compileSolidity({ 'Recipient.sol': RECIPIENT });
  const { contractAddress: recipient } = await ethereum.waitForTransactionReceipt({
    hash: await ethereum.deployContract(Recipient),
  });

  const cwd = scratchDirectory();
  writeFileSync(
    join(cwd, 'pawl.yaml'),
    JSON.stringify(bridgedConfig(ROOT, { rpc: anvil.url, chainId: anvil.chainId }, bridge)),
  );
  const server = await startServer({ cwd, env });
  const market = connect({ url: server.url });
  const { origin } = await market.info();
  const [alice, bob] = [demoWallet('alice', origin), demoWallet('bob', origin)];

  for (const value of [0n, parseEther('0.0015')])
    await expect(evm.deposit(ethereum, bridge, alice.owner, value)).rejects.toThrow('NotWholeUnits');
  await expect(evm.deposit(ethereum, bridge, '0'.repeat(64), parseEther('1'))).rejects.toThrow('NoOwner');
  const deposited = await evm.deposit(ethereum, bridge, alice.owner, parseEther('3'));
  await anvil.mine(4);
  await connect({ url: server.url, chain: 'bank' }).submit(
    JSON.stringify({ owner: bob.owner, asset: 'quote', amount: 9000 }),
  );
  await eventually(async () => {
    expect((await market.query('account', { owner: alice.owner })).result).toMatchObject({ base: 3000 });
    expect((await market.query('account', { owner: bob.owner })).result).toMatchObject({ quote: 9000 });
  });

  // Each resting order has three keys, so the gas is measured over a state of a thousand.
  await market.submitMany(
    Array.from({ length: 333 }, (_, i) =>
      alice.sign({ type: 'place', side: 'sell', price: 100 + i, size: 1 }),
    ),
  );
  await market.submit(alice.sign({ type: 'place', side: 'sell', price: 4, size: 2000 }));
  await market.submit(bob.sign({ type: 'place', side: 'buy', price: 4, size: 2000 }));
  async function claimFor(wallet, amount, to) {
    const { receipt, block } = await market.submit(
      wallet.sign({ type: 'withdraw', asset: 'base', amount, to }),
      { wait: 'executed' },
    );
    return evm.claimOf(ethereum, bridge, market, { id: receipt.output.withdrawal, block });
  }
  const claim = await claimFor(bob, 2000, BOB);
  // The contract moves on to a larger size, and the first claim stays good.
  const later = await claimFor(alice, 120, recipient);
  expect(later[3].logSize).toBeGreaterThan(claim[3].logSize);

  for (const wrong of [claim.with(0, 1), claim.with(1, THIEF), claim.with(2, 2001), claim.with(2, 200)])
    await expect(evm.withdraw(ethereum, bridge, wrong)).rejects.toThrow('ValueNotInState');
  await expect(evm.withdraw(ethereum, twin, claim)).rejects.toThrow('ValueNotInState');

  const { gasUsed } = await evm.withdraw(ethereum, bridge, claim);
  expect([await balanceOf(BOB), await balanceOf(bridge.address)]).toEqual([parseEther('2'), parseEther('1')]);
  await expect(evm.withdraw(ethereum, bridge, claim)).rejects.toThrow('AlreadyPaid');

  await expect(evm.withdraw(ethereum, bridge, later)).rejects.toThrow('PaymentRefused');
  const again = encodeFunctionData({ abi: bridge.abi, functionName: 'withdraw', args: later });
  await ethereum.waitForTransactionReceipt({
    hash: await ethereum.writeContract({
      address: recipient,
      abi: Recipient.abi,
      functionName: 'arm',
      args: [again],
    }),
  });
  // The least gas that passes would starve the second call, and so hide whether that is refused.
  await ethereum.waitForTransactionReceipt({
    hash: await ethereum.sendTransaction({ to: bridge.address, data: again, gas: 2_000_000n }),
  });
  expect(await balanceOf(recipient)).toBe(parseEther('0.12'));

  // How deep the entry lies in the block log depends on timing, so the gas varies a little.
  const page = readFileSync(join(ROOT, 'docs/bridge.md'), 'utf8');
  const { siblings, logHashes } = claim[3];
  console.info(
    `deposit: ${deposited.gasUsed} gas; withdrawal: ${gasUsed} gas, with ${siblings.length} siblings and ${logHashes.length} log hashes`,
  );
  for (const [call, gas] of Object.entries({ deposit: deposited.gasUsed, withdraw: gasUsed })) {
    const documented = Number(
      new RegExp(`^\\| \`${call}\` +\\| ([\\d,]+)`, 'm').exec(page)[1].replaceAll(',', ''),
    );
    expect(Math.abs(Number(gas) / documented - 1)).toBeLessThan(0.1);
  }
}, 120_000);

test('npm run demo:bridge shows the round trip, and ends by itself', async () => {
  const { stdout } = await promisify(execFile)('npm', ['run', '--silent', 'demo:bridge'], { cwd: ROOT });
  expect(stdout).toContain('Bob has 2 ether, and the bridge has 1.');
  expect(stdout).toContain('A second claim reverts with AlreadyPaid.');
}, 120_000);
