// Callers that come together share work. Each must still get its own answer.
import { defineApp } from '@pawl/app-host';
import { startAppNode } from '../../../test/support/app-node';
import { eventually } from '../../../test/support/eventually';
import { startTestNode } from '../../../test/support/node';

const ECHO = defineApp({ name: 'echo', version: '1', execute: (tx) => tx.text() });
const named = (prefix, count) => Array.from({ length: count }, (_, i) => `${prefix} ${i}`);

test('small requests that arrive together during a commit become one event, in their order', async () => {
  const { node, chain, storage } = await startTestNode();
  const runs = [];
  node.log.subscribe(({ event }) => event.type === 'TxsSequenced' && runs.push([event.start, event.end]));
  const unsynced = () => node.status().actors.find(({ actor }) => actor === 'sequencer').lag;
  storage.hold();
  const answers = [chain.submit('first')];
  await eventually(() => expect(unsynced()).toBe(1));
  for (const body of [...named('small', 5), 'small 0']) {
    answers.push(chain.submit(body));
    // Each is delivered by itself, as requests from different connections are.
    for (let i = 0; i < 50; i++) await Promise.resolve();
  }
  await eventually(() => expect(unsynced()).toBe(6));
  storage.release();
  expect((await Promise.all(answers)).map(({ index }) => index)).toEqual([0, 1, 2, 3, 4, 5, 1]);
  expect(runs).toEqual([
    [0, 1],
    [1, 6],
  ]);
});

test('callers that wait for their receipts get their own, with no read of the journal', async () => {
  const config = { chains: { other: { app: 'app.ts' } } };
  const { node } = await startAppNode(ECHO, { config });
  const reads = jest.spyOn(node.log.catalog, 'events');
  const outputs = await Promise.all(
    ['main', 'other'].flatMap((name) =>
      named(name, 30).map(async (body) => {
        const { receipt } = await node.chain(name).submit(body, { wait: 'executed' });
        return receipt.output;
      }),
    ),
  );
  expect(outputs).toEqual([...named('main', 30), ...named('other', 30)]);
  expect(reads).not.toHaveBeenCalled();
  // Now each chain has a result for every index, so a mix-up would show.
  for (const name of ['main', 'other'])
    expect((await node.chain(name).submit(`${name} 7`, { wait: 'executed' })).receipt.output).toBe(
      `${name} 7`,
    );
});
