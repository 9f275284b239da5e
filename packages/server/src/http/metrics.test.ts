import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory } from '../../../../test/support/cleanup';
import { eventually } from '../../../../test/support/eventually';
import { FakeEvm } from '../../../../test/support/fake-evm';
import { EAGER } from '../../../../test/support/history';
import { listenFor, startLoneLeader, startServedNode } from '../fixtures/served-node';

const found = (text: string, pattern: RegExp) => [...new Set(text.match(pattern))].sort();

it('serves the metrics and resources that the docs name, and no others', async () => {
  const page = readFileSync(join(__dirname, '../../../../docs/metrics.md'), 'utf8');
  const { text } = await (await listenFor(await startLoneLeader())).get('/metrics');
  expect(found(page.replaceAll('_bucket', ''), /pawl_\w+/g)).toEqual(found(text, /(?<=# TYPE )pawl_\w+/g));
  expect(found(/Each \[limit\].*/.exec(page)[0], /(?<=`)\w+(?=`)/g)).toEqual(
    found(text, /(?<=resource=")\w+/g),
  );
});

it('shows the block of the newest state root', async () => {
  const { get, chain } = await startServedNode({
    config: { chains: { main: { ...EAGER, stateRoots: { everyMs: 0 } } } },
  });
  await chain.submit('a', { wait: 'sealed' });
  await eventually(async () =>
    expect((await get('/metrics')).text).toContain('pawl_chain_state_root_block{chain="main"} 1\n'),
  );
});

it('shows a stalled pruner and an RPC that is down as trouble, for as long as it lasts', async () => {
  const [data, evm] = [scratchDirectory(), new FakeEvm(7)];
  const chainId = jest.spyOn(evm, 'chainId').mockRejectedValue(new Error('down'));
  const main = { ...EAGER, archive: { keepBytes: 0, segmentBytes: 1 } };
  const follow = { evm: { rpc: 'http://127.0.0.1:1', chainId: 7, pollMs: 10 } };
  await (await startServedNode({ data })).node.close();
  writeFileSync(join(data, 'archive'), 'in the way');
  const { get, chain } = await startServedNode({
    data,
    config: { chains: { main }, follow },
    readEvm: () => evm,
  });
  await chain.submit('a', { wait: 'finalized' });

  const troubled = async () =>
    found((await get('/metrics')).text, /(?<=pawl_actor_trouble.*actor=")[\w-]+(?="} 1)/g);
  await eventually(async () => expect(await troubled()).toEqual(['chain-monitor', 'pruner']));
  chainId.mockRestore();
  await eventually(async () => expect(await troubled()).toEqual(['pruner']));
});
