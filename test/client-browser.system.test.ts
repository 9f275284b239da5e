import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { startNode } from 'pawl';
import { chromium } from 'playwright-core';
import { signerFromSeed, verifierKeyOf } from '@pawl/protocol';
import { onTestEnd, scratchDirectory } from './support/cleanup';

/** Serves the built client and an empty page, from another origin than the node's. */
async function serveSite() {
  const site = createServer((request, response) => {
    if (request.url !== '/client.js')
      return response.setHeader('content-type', 'text/html').end('<!doctype html>');
    response
      .setHeader('content-type', 'text/javascript')
      .end(readFileSync(join(__dirname, '../dist/client.js')));
  });
  await once(site.listen(0, '127.0.0.1'), 'listening');
  onTestEnd(() => site.close());
  return `http://127.0.0.1:${site.address().port}`;
}

const APP = `export default { name: 'sizes', version: '1', execute(tx, ctx) {
  ctx.set('clé/' + tx.index, { bytes: tx.body.length });
  return tx.body.length;
} };`;

// Text, so that the compiler leaves its `import` alone.
const IN_THE_PAGE = `async ({ url, verifierKey, wrongKey }) => {
  const { connect, verifyProof, verifyReceiptProof, verifyStateProof } = await import('/client.js');
  const chain = connect({ url, verifierKey });
  const results = await Promise.all([chain.submit('héllo'), chain.submit(Uint8Array.of(0, 255), { wait: 'sealed' })]);
  const bodies = [];
  for await (const tx of chain.follow({ to: 2 })) bodies.push([...tx.body]);
  const receiptProof = await chain.proveReceipt(results[0].id);
  const stateProof = await chain.proveState('clé/0', { minBlock: receiptProof.block.number });
  return {
    value: verifyStateProof(JSON.parse(JSON.stringify(stateProof)), verifierKey).value,
    absent: (await chain.proveState('nobody')).value,
    output: verifyReceiptProof(receiptProof, verifierKey).receipt.output,
    changed: await Promise.resolve({ ...stateProof, value: 7 }).then((proof) => verifyStateProof(proof, verifierKey)).catch((error) => error.code),
    indexes: results.map((result) => result.index),
    bodies,
    blockEnd: (await chain.block('latest', { receipts: true, diff: true })).end,
    proved: verifyProof((await chain.proof(results[0].id)).text, 'héllo', verifierKey).index,
    refused: await chain.submit('').catch((error) => error.code),
    forged: await connect({ url, verifierKey: wrongKey }).follow().next().catch((error) => error.code),
  };
}`;

it('the built client submits, follows, proves and verifies in a browser', async () => {
  const site = await serveSite();
  const app = join(scratchDirectory(), 'app.js');
  writeFileSync(app, APP);
  const node = await startNode({
    data: scratchDirectory(),
    config: { cors: [site], chains: { main: { app, stateRoots: { everyMs: 50 } } } },
    http: { port: 0 },
    logLevel: 'silent',
  });
  onTestEnd(() => node.close());
  const { origin, verifierKey } = await node.chain().info();
  const wrongKey = verifierKeyOf(origin, signerFromSeed(new Uint8Array(32)).publicKey);

  const executablePath =
    process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  const browser = await chromium.launch({ executablePath });
  onTestEnd(() => browser.close());
  const page = await browser.newPage();
  await page.goto(site);
  expect(
    await page.evaluate(`(${IN_THE_PAGE})(${JSON.stringify({ url: node.url, verifierKey, wrongKey })})`),
  ).toEqual({
    value: { bytes: 6 },
    absent: null,
    output: 6,
    changed: 'verification_failed',
    indexes: [0, 1],
    bodies: [[...Buffer.from('héllo')], [0, 255]],
    blockEnd: 2,
    proved: 0,
    refused: 'invalid',
    forged: 'verification_failed',
  });
});
