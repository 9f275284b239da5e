import { randomBytes } from 'node:crypto';
import { copyFileSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { connect } from 'pawl/client';
import { scratchDirectory } from './support/cleanup';
import { TestCluster } from './support/cluster';
import { startEtcd } from './support/etcd';
import { eventually } from './support/eventually';
import { DAMAGE, filesOf } from './support/history';
import { runPawl, startServer } from './support/process';
import { S3_ENV, startS3 } from './support/s3';

jest.setTimeout(240_000);

const MiB = 1024 * 1024;
const env = { ...S3_ENV, PAWL_ADMIN_TOKEN: 'a-long-enough-admin-token' };
const soon = (attempt) => eventually(attempt, 60_000);
const localFiles = (data) => filesOf(data, /^archive.*\.seg$/);

/** Each call of `fill` makes about one archive file, of two pieces. */
const MAIN = {
  batch: { maxDelayMs: 0 },
  block: { timeMs: 0 },
  settlement: { finalizeAfterMs: 0 },
  archive: { keepBytes: 0, segmentBytes: MiB },
};

async function fill(chain, sent, files = 1) {
  for (let file = 0; file < files; file++) {
    const bodies = Array.from({ length: 12 }, () => randomBytes(100_000));
    await chain.submitMany(bodies, { wait: 'finalized' });
    sent.push(...bodies);
  }
}

/** A node in a directory of its own, whose pawl.yaml every command finds. */
function project(objectStore) {
  const cwd = scratchDirectory();
  const node = {
    cwd,
    data: join(cwd, '.pawl'),
    sent: [],
    configure: (objectStore) =>
      writeFileSync(join(cwd, 'pawl.yaml'), JSON.stringify({ chains: { main: MAIN }, objectStore })),
    async start(more = {}, args = []) {
      node.server = await startServer({ cwd, data: node.data, args, env: { ...env, ...more } });
      node.chain = connect({ url: node.server.url });
    },
    pawl: (...args) => runPawl(args, { cwd, env: { ...env, PAWL_URL: node.server?.url ?? '' } }),
    get: (path) => fetch(node.server.url + path),
    status: async () => (await (await node.get('/v1/status')).json()).objectStore,
    metrics: async () => (await node.get('/metrics')).text(),
    fill: (files) => fill(node.chain, node.sent, files),
    archived: () => soon(async () => expect((await node.chain.info()).archivedTo).toBe(node.sent.length)),
    async uploaded() {
      await node.archived();
      await soon(() => expect(localFiles(node.data)).toEqual([]));
    },
  };
  node.configure(objectStore);
  return node;
}

async function expectAll(url, sent) {
  const read = [];
  for await (const { body } of connect({ url }).follow({ from: 0 }))
    if (read.push(Buffer.from(body)) === sent.length) break;
  expect(Buffer.concat(read).equals(Buffer.concat(sent))).toBe(true);
}

test('with localBytes 0, a chain verifies from its first transaction, and every tool reads it', async () => {
  const s3 = await startS3();
  const node = project(null);
  await node.start();
  await node.fill(2);
  await node.archived();
  await node.server.kill('SIGTERM');
  const [name] = localFiles(node.data);
  const before = readFileSync(join(node.data, name));

  // The files from before there was a store are uploaded too.
  node.configure(s3.settings);
  await node.start();
  await node.fill(1);
  await node.uploaded();
  expect(s3.objects()).toHaveLength(3);
  expect(basename(s3.objects()[0])).toMatch(new RegExp(`^${basename(name)}\\.[0-9a-f]{64}$`));
  expect(readFileSync(s3.objects()[0]).equals(before)).toBe(true);

  const { verifierKey } = await node.chain.info();
  const [verify, status, backup] = await Promise.all([
    node.pawl('verify', '--key', verifierKey, '--json'),
    node.pawl('status'),
    node.pawl('backup', 'backup', '--json'),
  ]);
  expect(JSON.parse(verify.stdout)).toMatchObject({ ok: true, size: 36 });
  expect(status.stdout).toContain(
    'object store s3://bucket/pawl; 0 files to upload; 0 bytes of archive on this disk\n',
  );
  expect(await node.metrics()).toMatch(
    /^pawl_object_store_failing 0\n[^]*^pawl_upload_pending_files\{chain="main"\} 0$/m,
  );
  expect(JSON.parse(backup.stdout)).toMatchObject({ absent: [], stored: 3, bytes: expect.any(Number) });
  expect(JSON.parse(backup.stdout).bytes).toBeLessThan(MiB);

  const mirror = await startServer({ env, cwd: mirrorOf(node.server.url, verifierKey, s3.settings) });
  await soon(async () => expect((await connect({ url: mirror.url }).info()).size).toBe(36));
  await soon(() => expect([s3.objects().length > 3, localFiles(mirror.data)]).toEqual([true, []]));
  await expectAll(mirror.url, node.sent);
  await mirror.kill();
  const { stderr } = await node.server.kill('SIGTERM');
  expect(stderr).not.toMatch(/warn/i);

  // A restore needs no store. The restored node is then a fork, which uses the same bucket.
  await s3.kill();
  const fork = project(s3.settings);
  expect(await fork.pawl('restore', join(node.cwd, 'backup'))).toMatchObject({ code: 0 });
  expect(await fork.pawl('replay')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('cannot be read'),
  });
  await s3.start();
  copyFileSync(join(node.data, 'key.pem'), join(fork.data, 'key.pem'));
  fork.sent.push(...node.sent);
  await Promise.all([node.start(), fork.start({}, ['--accept-fork'])]);
  for (const each of [node, fork]) await each.fill(1);
  for (const each of [node, fork]) await each.uploaded();
  expect(new Set(s3.puts).size).toBe(s3.puts.length);
  for (const each of [node, fork]) await expectAll(each.server.url, each.sent);
  await Promise.all([node, fork].map(({ server }) => server.kill()));

  const [replay, unconfigured] = await Promise.all([
    fork.pawl('replay', '--json'),
    runPawl(['replay', '--data', node.data, '--repair', '--accept-loss'], { env }),
  ]);
  expect(JSON.parse(replay.stdout)).toMatchObject({ ok: true, from: 0, chains: { main: { size: 48 } } });
  expect(unconfigured).toMatchObject({ code: 2, stderr: expect.stringContaining('Pass a --config') });
});

function mirrorOf(url, verifierKey, objectStore) {
  const cwd = scratchDirectory();
  const main = { mirror: { url, verifierKey }, archive: MAIN.archive };
  writeFileSync(join(cwd, 'pawl.yaml'), JSON.stringify({ chains: { main }, objectStore }));
  return cwd;
}

test('kills during uploads, and a store that is down, silent or changed, lose nothing and never give wrong data', async () => {
  const s3 = await startS3();
  const node = project(s3.settings);
  const firstTx = async () => {
    const response = await node.get('/v1/chains/main/txs?from=0&limit=1');
    return {
      status: response.status,
      retryAfter: response.headers.get('retry-after'),
      ...(await response.json()),
    };
  };

  await node.start();
  for (const step of ['sending', 'stored', 'checking']) {
    const held = s3.holdUpload(step);
    await node.fill(1);
    await held;
    await node.server.kill();
    expect(localFiles(node.data)).toHaveLength(1);
    await node.start();
    await node.uploaded();
  }
  // Only the upload that was cut off was sent again.
  expect([s3.objects().length, s3.puts.length]).toEqual([3, 4]);

  await s3.kill();
  await node.fill(2);
  await soon(async () =>
    expect(await node.metrics()).toMatch(
      /^pawl_object_store_failing 1\n[^]*^pawl_upload_pending_files\{chain="main"\} 2$/m,
    ),
  );
  expect((await node.pawl('status')).stdout).toMatch(
    /2 files to upload; .*FAILING: s3:\/\/bucket\/pawl cannot be read/,
  );
  expect(await firstTx()).toMatchObject({ status: 503, code: 'unavailable', retryAfter: '1' });
  expect(localFiles(node.data)).toHaveLength(2);
  await node.server.kill();

  // A store that never answers holds up neither a start, nor a write, nor a stop with a read in flight.
  await s3.start();
  s3.hangs = true;
  await node.start();
  const reading = firstTx();
  await node.fill(1);
  expect(await node.server.kill('SIGTERM')).toMatchObject({ code: 0 });
  expect(await reading).toMatchObject({ status: 503, detail: expect.stringContaining('cannot be read now') });
  s3.hangs = false;

  await node.start({ AWS_SECRET_ACCESS_KEY: 'not-the-secret' });
  await soon(async () => expect((await node.status()).trouble).toContain('HTTP 403 SignatureDoesNotMatch'));
  expect((await node.server.kill()).stderr).not.toContain('not-the-secret');

  const [first, second] = s3.objects();
  const good = readFileSync(first);
  await node.start();
  await node.uploaded();
  for (const [harm, detail] of [
    [() => DAMAGE.flipped(first, 0.1), "does not match the journal's hashes"],
    [() => DAMAGE.truncated(first, 0.5), "does not match the journal's hashes"],
    [() => copyFileSync(second, first), "does not match the journal's hashes"],
    [() => rmSync(first), 'is missing'],
  ]) {
    harm();
    expect(await firstTx()).toMatchObject({ status: 503, detail: expect.stringContaining(detail) });
    expect((await node.status()).trouble).toContain(basename(first));
  }
  writeFileSync(first, good);
  await expectAll(node.server.url, node.sent);
  expect((await node.status()).trouble).toBe(null);
  await node.server.kill('SIGTERM');

  // Another url is right once the objects have been copied there.
  node.configure({ ...s3.settings, url: 's3://bucket/moved/' });
  await node.start();
  await soon(async () =>
    expect((await node.status()).trouble).toContain('is missing, and was uploaded to s3://bucket/pawl'),
  );
  renameSync(s3.directory, join(s3.directory, '../moved'));
  await expectAll(node.server.url, node.sent);
});

test('every member of a cluster frees its disk, and one joins while the store is down', async () => {
  const [s3, etcd] = await Promise.all([startS3(), startEtcd({ size: 1 })]);
  const config = {
    chains: { main: MAIN },
    objectStore: s3.settings,
    cluster: { tailBytes: 2 * MiB, leaseSeconds: 15 },
  };
  const cluster = new TestCluster(etcd, config);
  const join = async () => (await cluster.add()).start({ env: S3_ENV });
  const [leader, standby, sent] = [await join(), await join(), []];
  const allUploaded = (count) =>
    soon(async () => {
      for (const member of cluster.running) {
        expect((await member.status()).chains[0].archivedTo).toBe(sent.length);
        expect([s3.objects().length, localFiles(member.data)]).toEqual([count, []]);
      }
    });

  await fill(leader.client(), sent, 3);
  await allUploaded(3);
  expect(s3.puts).toHaveLength(3);

  await s3.kill();
  const late = await join();
  await cluster.converge();
  await s3.start();
  await expectAll(late.url, sent);

  await leader.stop('SIGTERM');
  await fill((await cluster.leader()).client(), sent, 1);
  await allUploaded(4);
  await expectAll(standby.url, sent);
});
