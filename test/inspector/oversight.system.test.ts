import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { connect } from '@pawl/client';
import { layOutNetwork, writeSite } from '../../apps/exchange/src/mirrors-demo/network';
import { demoWallet } from '../../apps/exchange/src/wallet';
import { scratchDirectory } from '../support/cleanup';
import { TestCluster } from '../support/cluster';
import { startEtcd } from '../support/etcd';
import { eventually } from '../support/eventually';
import {
  ADMIN_TOKEN,
  depositFor,
  exchangeConfig,
  fundedTrader,
  inspectDirectory,
  ROOT,
  startExchange,
} from '../support/exchange';
import {
  button,
  expectUsable,
  FAILED_REQUEST,
  labelled,
  link,
  main,
  open,
  panel,
  rowsOf,
  shows,
  visit,
} from '../support/inspector';
import { sparePort } from '../support/ports';
import { startServer } from '../support/process';
import { S3_ENV, startS3 } from '../support/s3';

it('shows state roots, what the witnesses have cosigned, and why a mirror has halted', async () => {
  const { operator, mirrors } = await layOutNetwork({
    root: ROOT,
    directory: scratchDirectory(),
    freePort: sparePort,
  });
  const serve = ({ directory, port }) =>
    startServer({
      cwd: directory,
      data: join(directory, 'data'),
      port,
      args: ['--inspect'],
      env: { PAWL_ADMIN_TOKEN: ADMIN_TOKEN },
    });
  // The second mirror has no app, and the third never starts.
  const withoutApps = Object.entries(mirrors[1].config.chains).map(([name, { mirror }]) => [
    name,
    { mirror },
  ]);
  writeSite({ ...mirrors[1], config: { ...mirrors[1].config, chains: Object.fromEntries(withoutApps) } });
  const [first, mirror, plain] = await Promise.all([operator, mirrors[0], mirrors[1]].map(serve));
  const chain = (name = 'main') => connect({ url: operator.url, chain: name, token: ADMIN_TOKEN });
  await fundedTrader({ chain }, 'ada');
  await chain().admin.flush();

  const page = await open(`${operator.url}/inspector/#/roots/main`, FAILED_REQUEST);
  const { stateRoot, block } = await chain().proveState('supply/base', {
    minBlock: (await chain().block('latest')).number,
  });
  await shows(rowsOf(page, 'State roots').first(), new RegExp(`^${block} \\S+ ${stateRoot}$`));
  await shows(panel(page, 'Verification'), "Checked: the block log's checkpoint");
  await expectUsable(page);
  await labelled(page, 'Key to prove').fill('nobody');
  await button(page, 'Prove').click();
  await shows(
    main(page),
    /The key is absent .* the same as now .* Verified in this browser .* Nothing has ever written this key/,
  );
  await visit(page, 'roots/bank');
  await shows(main(page), 'The chain computes no state roots');

  await visit(page, 'witnesses/main');
  await shows(
    main(page),
    /quorum 2 of m1, m2, m3 .* m1 \d+ \d+ has cosigned all .* m3 – – connect ECONNREFUSED/,
  );
  await plain.kill('SIGTERM');
  const crooked = {
    ...operator.config.chains.main,
    app: join(ROOT, 'apps/exchange/src/mirrors-demo/crooked-app.ts'),
  };
  await first.kill('SIGTERM');
  await serve(
    writeSite({
      ...operator,
      config: { ...operator.config, chains: { ...operator.config.chains, main: crooked } },
    }),
  );
  await chain('bank').submit(depositFor(demoWallet('mallory', ''), 'quote'));
  await shows(panel(page, 'Transaction log'), /transactions? waits? for a quorum/);
  await expectUsable(page);

  const copy = await open(`${mirror.url}/inspector/#/node`, FAILED_REQUEST);
  await shows(panel(copy, 'As a witness'), 'exchange.example/main/blocks');
  await link(copy.getByRole('status'), /^The mirror of main has halted/).click();
  await shows(
    copy.getByRole('alert'),
    /^The mirror has halted The operator's diff of block \d+ .* The evidence is in \S+\.json/,
  );
  await shows(panel(copy, 'Sources'), `${mirrors[2].url} – connect ECONNREFUSED`);
  await expectUsable(copy);
  await visit(copy, 'chains/main');
  await shows(panel(copy, 'Transactions that wait'), 'The mirror has halted.');

  const stopped = await open((await inspectDirectory(plain.data)).link, FAILED_REQUEST);
  await visit(stopped, 'mirror/main');
  await shows(main(stopped), 'The mirror does not run');
  await visit(stopped, 'state/main?key=supply/base');
  await link(rowsOf(stopped, 'Writes').filter({ hasText: 'some transaction of' }), /^block/).click();
  await rowsOf(stopped, 'Transactions').getByRole('link').last().click();
  await shows(panel(stopped, 'What it wrote'), "This mirror has no app, so it has only the block's diff");
});

it('shows which archive files wait for the object store, and why', async () => {
  const s3 = await startS3();
  const bulk = {
    settlement: { finalizeAfterMs: 0 },
    block: { timeMs: 0 },
    archive: { keepBytes: 0, segmentBytes: 65_536 },
  };
  const node = await startExchange({ objectStore: s3.settings, chains: { bulk }, env: S3_ENV });
  const fill = () => node.chain('bulk').submit(randomBytes(70_000), { wait: 'finalized' });
  await fill();
  const page = await open(`${node.link}#/archive/bulk`);
  await shows(rowsOf(page, 'Archive files'), /^bulk\.\S+\.seg .* in the object store$/);

  await s3.kill();
  await fill();
  await shows(rowsOf(page, 'Archive files').first(), 'on disk, waits for upload');
  await expectUsable(page);
  await link(page.getByRole('status'), /^The object store has trouble/).click();
  await shows(
    panel(page, 'Uploads'),
    /The object store has trouble \S+.* store s3:\/\/bucket\/pawl .* 1 file of bulk/,
  );
  await expectUsable(page);
});

it("shows a cluster's members, and what a member waits for", async () => {
  const cluster = new TestCluster(await startEtcd({ size: 1 }), exchangeConfig());
  const leader = await (await cluster.add()).start();
  await cluster.leader();
  const standby = await (await cluster.add()).start({ args: ['--inspect'] });
  await fundedTrader({ chain: (name) => leader.client(name) }, 'ada');
  await eventually(async () => expect((await standby.status()).cluster.members).toHaveLength(2));

  const page = await open(`${standby.url}/inspector/`, FAILED_REQUEST);
  await link(page.getByRole('banner'), /^standby/).click();
  await shows(rowsOf(page, 'Cluster'), `${leader.url} leader`);
  await shows(rowsOf(page, 'Cluster'), `${standby.url} standby`);
  await expectUsable(page);
  await visit(page, 'queries/main?name=depth');
  await shows(panel(page, 'Result'), 'asks [] bids []');

  standby.cutOff();
  await link(page.getByRole('status'), /^The cluster has trouble/).click();
  await shows(panel(page, 'Cluster'), /The cluster has trouble .*etcd/);
});
