import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigError } from '@pawl/protocol';
import { onTestEnd, scratchDirectory } from '../../../../test/support/cleanup';
import { loadConfig, parseConfig } from './load';

function load(content, directory = scratchDirectory()) {
  writeFileSync(join(directory, 'pawl.yaml'), content);
  return loadConfig(join(directory, 'pawl.yaml'));
}

test('with nothing set, there is one chain named main with the documented defaults', async () => {
  expect(await load('# nothing yet\n')).toEqual(parseConfig({}));
  expect(parseConfig({}).chains).toMatchObject({
    main: {
      app: null,
      params: {},
      maxTxBytes: 131072,
      batch: { maxTxs: 10000, maxDelayMs: 200 },
      block: { maxTxs: 10000, maxBytes: 8388608, maxGas: 30000000, timeMs: 1000, txTimeoutMs: 1000 },
      settlement: { kind: 'local', finalizeAfterMs: 1000 },
      archive: { keepBytes: 268435456, segmentBytes: 67108864 },
    },
  });
});

test('paths are relative to the file', async () => {
  const directory = scratchDirectory();
  const config = await load('keyFile: keys/a.pem\nchains:\n  main: { app: ./app.ts }', directory);
  expect([config.keyFile, config.chains.main.app]).toEqual([
    join(directory, 'keys/a.pem'),
    join(directory, 'app.ts'),
  ]);
});

const CLEAN = 'chains:\n  games:\n    retired: true\n    batch:\n      maxTxs: 50\n  empty:\n';

test.each([
  ['a BOM', `\uFEFF${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['no last newline', CLEAN.trimEnd()],
  ['quoted values', CLEAN.replace('50', '"50"').replace('true', "'true'")],
  [
    'JSON with tabs',
    JSON.stringify({ chains: { games: { retired: true, batch: { maxTxs: 50 } }, empty: {} } }, null, '\t'),
  ],
])('a file with %s reads like a clean one', async (_, content) => {
  const config = await load(content);
  expect(config).toEqual(await load(CLEAN));
  expect(config.chains.games).toMatchObject({ retired: true, batch: { maxTxs: 50 } });
});

test.each([
  [
    'chains: { main: { batch: { maxTx: 5 } } }',
    /chains\.main\.batch\.maxTx is not a setting; did you mean "maxTxs"\?/,
  ],
  ['chain: {}', /chain is not a setting; did you mean "chains"\?/],
  [
    'chains: { main: { maxTxBytes: 2097152 } }',
    /chains\.main\.maxTxBytes must be a whole number from 1 to 1048576/,
  ],
  ['chains: { main: { block: { timeMs: 1s } } }', /block\.timeMs must be a whole number/],
  ['chains: { Main: {} }', /chains\.Main is not a valid name/],
  ['chains: { __proto__: {} }', /__proto__ is not a valid name/],
  ['chains: [main]', /chains must be a mapping/],
  ['chains: { main: { params: { limit: .inf } } }', /params must be plain JSON/],
  ['chains: { main: { settlement: { kind: evm, rpc: "http://localhost" } } }', /settlement needs keyEnv/],
  ['chains: { main: { settlement: { rpc: "http://localhost" } } }', /need "kind: evm"/],
  [
    'chains: { main: { settlement: { kind: evm, minTipGwei: -0.5 } } }',
    /minTipGwei must be a number of at least 0/,
  ],
  [
    'chains: { main: { settlement: { kind: evm, minTipGwei: "2.5", maxFeeGwei: 2 } } }',
    /minTipGwei above its maxFeeGwei/,
  ],
  [
    `chains: { main: { settlement: { kind: evm, contract: 0x${'5f'.repeat(20)} } } }`,
    /contract must be an address in quotes/,
  ],
  [`chains: { main: { settlement: { kind: evm, contract: "0x5f" } } }`, /contract must be .* 40 hex digits/],
  [`chains: { main: { settlement: { contract: "0x${'5f'.repeat(20)}" } } }`, /need "kind: evm"/],
  ['follow: { l1: { rpc: "http://localhost" } }', /follow\.l1\.chainId is missing/],
  ['follow: { main: { rpc: "http://localhost", chainId: 1 } }', /follow\.main has the name of a chain/],
  ['cors: ["https://app.example/"]', /cors\.0 must be .* with no path/],
  ['cluster: { advertise: "http://a" }', /cluster needs etcd/],
  ['cluster: { etcd: ["http://a:2379"] }', /cluster needs advertise/],
  ['cluster: { etcd: ["http://a:2379"], advertise: "http://a", advertiseEnv: A }', /has both advertise and/],
  ['cluster: { etcd: ["a:2379"], readOnly: true }', /cluster\.etcd\.0 must be a URL such as/],
  ['cluster: { etcd: ["http://a:2379"], readonly: true }', /cluster\.readonly .* did you mean "readOnly"/],
  ['cluster: { etcd: ["http://a:2379", "https://b:2379"], readOnly: true }', /mixes http and https/],
  [
    'cluster: { etcd: ["http://a:2379"], readOnly: true, tls: { caFile: ca } }',
    /every etcd URL must be https/,
  ],
  ['origin: my log', /origin must be a name/],
  ['{ limits: { chains: 1 }, chains: { a: {}, b: {} } }', /has 2 chains, and limits\.chains is 1/],
  ['origin: a\norigin: b', /must be unique at line 2/],
  ['chains:\n\tmain: {}', /[Tt]abs.*line 2/],
  ['just words', /the top level must be a mapping/],
  [Buffer.from('\uFEFForigin: a', 'utf16le'), /utf-8/],
])('%s is refused with its cause', async (content, message) => {
  const error = await load(content).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ConfigError);
  expect(error.message).toMatch(message);
  expect(error.message).toContain('pawl.yaml');
});

test.each([
  'follow: { l1: { rpc: "ftp://rpc.example/SECRET", chainId: 1 } }',
  'follow:\n  l1: rpc: https://rpc.example/SECRET',
])('an error never repeats a URL, which may hold a key', async (content) => {
  const error = await load(content).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ConfigError);
  expect(error.message).not.toContain('SECRET');
});

test('cluster.advertiseEnv gives each member its own URL from one file', async () => {
  const content = 'cluster: { etcd: ["http://a:2379"], advertiseEnv: MEMBER_URL }';
  await expect(load(content)).rejects.toThrow('MEMBER_URL, which is not set');
  onTestEnd(() => delete process.env.MEMBER_URL);
  process.env.MEMBER_URL = 'pawl-0:7340';
  await expect(load(content)).rejects.toThrow('MEMBER_URL, which must hold a URL');
  process.env.MEMBER_URL = 'http://pawl-0:7340/';
  expect((await load(content)).cluster.advertise).toBe('http://pawl-0:7340');
});
