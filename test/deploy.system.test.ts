// The files in deploy/, checked by their own tools and against real nodes. No container engine is needed.
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@pawl/client';
import { parse } from 'yaml';
import { scratchDirectory } from './support/cleanup';
import { writeKey } from './support/cluster';
import { DEPLOY, instruction, podsOf, project, spareAddress } from './support/containers';
import { startEtcdImage, startImage } from './support/containers';
import { eventually } from './support/eventually';
import { sparePort } from './support/ports';
import { startServer } from './support/process';
import { run } from './support/run';
import { policyFile } from './support/witnessing';

const MONITORING = join(DEPLOY, 'monitoring');
const read = (...path) => readFileSync(join(DEPLOY, ...path), 'utf8');

/** The tokens that the guide has its reader make. Each is its own name here. */
const TOKENS = Object.fromEntries(
  /^for name in (.+?); do/m
    .exec(read('../docs/containers.md'))[1]
    .split(' ')
    .map((name) => [`${name}.token`, `${name}\n`]),
);

const ALERTS = parse(read('monitoring/alerts.yaml')).groups.flatMap(({ rules }) => rules);
const DASHBOARD = JSON.parse(read('monitoring/dashboard.json'));
const QUERIES = [
  ...DASHBOARD.panels.flatMap(({ targets = [] }) => targets.map(({ expr }) => expr)),
  ...DASHBOARD.templating.list.flatMap(({ query }) => /^label_values\((.+), \w+\)$/.exec(query)?.[1] ?? []),
].map((query) => query.replaceAll('$__rate_interval', '1m'));

const urlOf = ({ address }) => `http://${address}:7340`;
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const submit = (url, token, body) =>
  fetch(`${url}/v1/chains/main/txs`, { method: 'POST', body, headers: bearer(token), redirect: 'manual' });
const scrape = async (url) => (await fetch(`${url}/metrics`, { headers: bearer('metrics') })).text();

/** Fails with the node's last words if it exits first. */
function whenUp(running, probes) {
  return Promise.race([
    eventually(async () => {
      for (const probe of probes) expect([probe, (await fetch(probe)).status]).toEqual([probe, 200]);
    }, 40_000),
    running.finished.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
}

/** Every chain is guarded, SIGHUP replaces a token, and SIGTERM stops the node cleanly. */
async function requireService(container, running, replaceToken) {
  const url = urlOf(container);
  expect((await submit(url, 'main-read', 'a')).status).toBe(401);
  expect((await fetch(`${url}/v1/chains/main/txs`)).status).toBe(401);
  expect(await (await submit(url, 'main-submit', 'a')).json()).toMatchObject({ index: 0 });
  expect(await scrape(url)).toContain('pawl_chain_txs{chain="main",level="sequenced"} 1');

  replaceToken('main-submit.token', 'the-next\n');
  running.child.kill('SIGHUP');
  await eventually(async () => expect((await submit(url, 'main-submit', 'a')).status).toBe(401));
  expect(await (await submit(url, 'the-next', 'b')).json()).toMatchObject({ index: 1 });

  expect(await running.kill('SIGTERM')).toMatchObject({ code: 0 });
  expect(readdirSync(container.mounts['/var/lib/pawl'])).toEqual(['data']);
}

/** The selectors in the rules and the dashboard that match no series of a scrape. */
function unmatchedIn(scraped) {
  const series = scraped.split('\n');
  const selectors = [...ALERTS.map(({ expr }) => expr), ...QUERIES].flatMap((query) => [
    ...query.matchAll(/\b((?:pawl|process|nodejs)_\w+)(?:\{(.*?)\})?/g),
  ]);
  expect(selectors.length).toBeGreaterThan(50);
  const wanted = selectors.flatMap(([, name, matchers = '']) => [
    `${name}[{ ]`,
    ...[...matchers.matchAll(/(\w+)=~?"(.*?)"/g)]
      .filter(([, label]) => !['job', 'instance'].includes(label))
      .flatMap(([, label, values]) =>
        values.split('|').map((value) => `${name}.*[{,]${label}="${value.replace(/^\$.*/, '.+')}"`),
      ),
  ]);
  return [...new Set(wanted)].filter((pattern) => !series.some((line) => line.match(`^${pattern}`)));
}

test('each alert fires when it should, stays quiet otherwise, and is in the docs', async () => {
  await run(MONITORING, 'promtool', 'check', 'rules', '--lint-fatal', 'alerts.yaml');
  await run(MONITORING, 'promtool', 'test', 'rules', 'alerts.test.yaml');
  const names = ALERTS.map(({ alert }) => alert).sort();
  expect(
    read('monitoring/alerts.test.yaml')
      .match(/(?<=alertname=")\w+/g)
      .sort(),
  ).toEqual(names);
  expect(
    read('../docs/metrics.md')
      .match(/(?<=^\| `)Pawl\w+/gm)
      .sort(),
  ).toEqual(names);
});

test("the dashboard's queries and the Compose file's Prometheus config parse", async () => {
  const folder = scratchDirectory();
  const rules = QUERIES.map((expr, i) => ({ record: `query_${i}`, expr }));
  writeFileSync(join(folder, 'queries.json'), JSON.stringify({ groups: [{ name: 'dashboard', rules }] }));
  expect(await run(folder, 'promtool', 'check', 'rules', 'queries.json')).toContain(`${rules.length} rules`);
  await run(DEPLOY, 'promtool', 'check', 'config', '--syntax-only', 'compose/prometheus.yaml');
});

test('the Compose file runs a node', async () => {
  const flags = ['--profile', 'monitoring', 'config', '--format', 'json'];
  const { services } = JSON.parse(await run(join(DEPLOY, 'compose'), 'docker-compose', ...flags));
  for (const { type, source } of Object.values(services).flatMap(({ volumes }) => volumes))
    if (type === 'bind') expect(existsSync(source) || source).toBe(true);

  const { command, environment = {}, volumes } = services.pawl;
  const mounts = Object.fromEntries(volumes.map(({ target }) => [target, scratchDirectory()]));
  const { source, target } = volumes.find(({ type }) => type === 'bind');
  const write = (name, text) => writeFileSync(join(mounts[target], name), text);
  copyFileSync(join(source, 'pawl.yaml'), join(mounts[target], 'pawl.yaml'));
  for (const [name, text] of Object.entries(TOKENS)) write(name, text);
  const container = {
    address: spareAddress(),
    args: command ?? instruction('CMD'),
    env: environment,
    mounts,
  };
  const checkHealth = () =>
    run('.', ...instruction('HEALTHCHECK').map((word) => word.replace('127.0.0.1', container.address)));

  await expect(checkHealth()).rejects.toThrow();
  const running = startImage(container);
  await whenUp(running, [`${urlOf(container)}/readyz`]);
  await checkHealth();
  await requireService(container, running, write);
});

test('the manifests for one node run a node', async () => {
  const [pod, ...others] = await podsOf('single', { 'pawl-tokens': TOKENS });
  expect(others).toEqual([]);
  const running = startImage(pod);
  await whenUp(running, pod.probes);
  const config = { 'pawl.yaml': read('kubernetes/single/pawl.yaml') };
  await requireService(pod, running, (name, text) =>
    project(pod.mounts['/etc/pawl'], { ...config, ...TOKENS, [name]: text }),
  );
});

test('the manifests for three run a cluster, and real nodes have every metric that is monitored', async () => {
  const key = { 'key.pem': readFileSync(writeKey(), 'utf8') };
  const pods = await podsOf('cluster', { 'pawl-tokens': TOKENS, 'pawl-key': key });
  const members = pods.filter(({ name }) => /^pawl-\d$/.test(name));
  const etcd = pods.filter(({ name }) => /^pawl-etcd-\d$/.test(name));
  expect([members.length, etcd.length]).toEqual([3, 3]);
  etcd.forEach(startEtcdImage);
  await eventually(async () => {
    for (const { probes } of etcd)
      expect(await (await fetch(probes[0])).json()).toMatchObject({ health: 'true' });
  });
  await Promise.all(members.map((pod) => whenUp(startImage(pod), pod.probes)));

  const urls = members.map(urlOf);
  for (const [index, url] of urls.entries())
    await eventually(async () =>
      expect(await (await submit(url, 'main-submit', url)).json()).toMatchObject({ index }),
    );
  const chain = connect({ url: urls, token: 'admin' });
  const { cluster } = await chain.node.status();
  expect(cluster.members.map(({ url }) => url).sort()).toEqual(urls.toSorted());

  // A node with all that a cluster cannot or does not have. Its store, its RPC and its witness are down.
  const cwd = scratchDirectory();
  const down = `http://127.0.0.1:${await sparePort()}`;
  const { objectStore } = parse(/^# (objectStore: .*)/m.exec(read('kubernetes/cluster/pawl.yaml'))[1]);
  const config = {
    objectStore: { ...objectStore, endpoint: down },
    follow: { l1: { chainId: 1, rpc: down } },
    chains: {
      own: { witnesses: { policy: policyFile(1, [1], () => down) } },
      main: { mirror: { url: urls, verifierKey: (await chain.info()).verifierKey, tokenEnv: 'READ_TOKEN' } },
    },
  };
  writeFileSync(join(cwd, 'pawl.yaml'), JSON.stringify(config));
  const env = { READ_TOKEN: 'main-read', AWS_ACCESS_KEY_ID: 'unused', AWS_SECRET_ACCESS_KEY: 'unused' };
  const other = await startServer({ cwd, env });
  expect(unmatchedIn((await scrape(cluster.leader)) + (await scrape(other.url)))).toEqual([]);
});
