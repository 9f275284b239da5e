// What the demo does and says, step by step.
import { dirname, join, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, type Chain } from 'pawl/client';
import type exchange from '../app';
import { runBot } from '../bots';
import { demoWallet } from '../wallet';
import { writeSite, type Network, type Site } from './network';
import { pawl, ROOT, serve, stop } from './processes';

const BLOCKS_SHOWN = 4;
const POLL_MS = 50;
/** How long the demo watches, to show that no more blocks become final. */
const STANDSTILL_MS = 2000;

const say = (text: string): void => console.log(`\n${text}`);
const show = (text: string): void => console.log(text.replace(/^(?=.)/gm, '   '));

/** It takes nobody's word for finality: it checks the operator's signature, and the cosignatures of two mirrors. */
const userOf = ({ operator, verifierKey, policy }: Network): Chain =>
  connect({ url: operator.url, verifierKey, policy });

export async function startAll({ operator, mirrors }: Network): Promise<void> {
  say('1. An operator runs an exchange. Three mirrors copy its blocks, and run every transaction again.');
  show(
    'A mirror cosigns only what it has checked. A block is final once two of the three have cosigned it.\n',
  );
  await Promise.all([operator, ...mirrors].map(serve));
  for (const { name, url } of [operator, ...mirrors]) show(`${name.padEnd(8)}  ${url}`);
  // The bots trade until the demo ends.
  for (const name of ['ada', 'bo']) void runBot(name, operator.url, new AbortController().signal);
}

export async function showFinality(network: Network): Promise<void> {
  say('2. Two bots trade. A client follows the blocks, and checks the cosignatures itself.');
  await showFinalBlocks(network);
}

export async function showOutage(network: Network): Promise<void> {
  await stop(network.mirrors[0], 'SIGKILL');
  say('3. The mirror m1 is killed. The other two are enough, so new blocks still become final.');
  await showFinalBlocks(network);
  say('To see the mirrors catch an operator who cheats, run: npm run demo:mirrors -- --cheat');
}

export async function showCheating(network: Network): Promise<void> {
  const { operator, mirrors, verifierKey } = network;
  say('3. The operator restarts with a crooked app, which has the same name and version as the real one.');
  await restartCrooked(operator);
  const { owner } = demoWallet('mallory', '');
  await connect({ url: operator.url, chain: 'bank' }).submit(
    JSON.stringify({ owner, asset: 'quote', amount: 100 }),
  );
  const market = connect<typeof exchange>({ url: operator.url });
  const { quote } = await until(async () => (await market.query('account', { owner })).result);
  show(`Its friend Mallory deposits 100, and the operator credits her account with ${quote}.`);

  say('4. Each mirror gets another result than the one that the operator signed, and halts.');
  const halts = await Promise.all(mirrors.map(haltOf));
  for (const finding of new Set(halts.map((halt) => halt.finding))) {
    const names = halts.filter((halt) => halt.finding === finding).map(({ name }) => name);
    show(`${names.join(', ')}: ${finding}`);
  }

  say('5. The operator goes on making blocks, but finality has stopped before the bad block.');
  for (let i = 0; i < 2; i++) {
    await sleep(STANDSTILL_MS / 2);
    const [final, sealed] = await Promise.all([userOf(network).block('latest'), market.block('latest')]);
    show(`The newest block is ${sealed.number}, and the newest final block is ${final.number}.`);
  }

  say("6. Each mirror has saved evidence. Anyone who has the chain's public key can check it:");
  const home = dirname(operator.directory);
  const file = relative(home, halts[0]?.evidence ?? '');
  show(`$ pawl verify --evidence ${file} --key ${verifierKey}`);
  const { status, output } = pawl(home, 'verify', '--evidence', file, '--key', verifierKey);
  show(output);
  if (status !== 0) throw new Error(`pawl verify exited with ${status}`);
}

/** Shows the next few blocks that the operator seals, each once it is final. */
async function showFinalBlocks(network: Network): Promise<void> {
  const user = userOf(network);
  const from = (await connect({ url: network.operator.url }).block('latest')).number + 1;
  for await (const { number, start, end } of user.followBlocks({ from, to: from + BLOCKS_SHOWN })) {
    const { text } = await user.blockLog.checkpoint();
    const cosigners = network.mirrors.map(({ name }) => name).filter((name) => text.includes(`/${name} `));
    const txs = `${end - start} ${end - start === 1 ? 'transaction' : 'transactions'}`;
    show(`Block ${number} is final, with ${txs}. Cosigned by ${cosigners.join(' and ')}.`);
  }
}

async function restartCrooked(operator: Site): Promise<void> {
  const { chains } = operator.config;
  const main = { ...chains?.main, app: join(ROOT, 'apps/exchange/src/mirrors-demo/crooked-app.ts') };
  await stop(operator, 'SIGTERM');
  await serve(writeSite({ ...operator, config: { ...operator.config, chains: { ...chains, main } } }));
}

function haltOf({ name, url, directory }: Site): Promise<Record<'name' | 'finding' | 'evidence', string>> {
  return until(async () => {
    const { chains } = await connect({ url }).node.status();
    const { finding, evidence } = chains.find((chain) => chain.name === 'main')?.mirror?.halted ?? {};
    return finding && evidence ? { name, finding, evidence: resolve(directory, evidence) } : null;
  });
}

async function until<T>(read: () => Promise<T | null>): Promise<T> {
  for (; ; await sleep(POLL_MS)) {
    const value = await read();
    if (value) return value;
  }
}
