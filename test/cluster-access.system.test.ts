import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchDirectory } from './support/cleanup';
import { guardedCluster, TestCluster } from './support/cluster';
import { ETCD_USER, jwtArgs, startEtcd } from './support/etcd';

jest.setTimeout(240_000);

/** An authority, and one certificate from it that is good for a server on loopback and for a client. */
function makeCertificates() {
  const cwd = scratchDirectory();
  const request = (name: string, ...more: string[]) => {
    const fixed = 'req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256'.split(' ');
    const names = ['-subj', `/CN=${name}`, '-keyout', `${name}.key`, '-out', `${name}.pem`];
    execFileSync('openssl', [...fixed, ...names, ...more], { cwd, stdio: 'pipe' });
  };
  request('ca');
  request(
    'leaf',
    '-CA',
    'ca.pem',
    '-CAkey',
    'ca.key',
    '-addext',
    'subjectAltName=IP:127.0.0.1',
    '-addext',
    'basicConstraints=CA:FALSE',
  );
  return { caFile: join(cwd, 'ca.pem'), certFile: join(cwd, 'leaf.pem'), keyFile: join(cwd, 'leaf.key') };
}

it('reaches an etcd that asks for TLS, a client certificate and a password, and says which is wrong', async () => {
  const [tls, foreign] = [makeCertificates(), makeCertificates()];
  const etcd = await startEtcd({
    size: 1,
    scheme: 'https',
    args: [
      `--trusted-ca-file=${tls.caFile}`,
      `--cert-file=${tls.certFile}`,
      `--key-file=${tls.keyFile}`,
      '--client-cert-auth',
    ],
    ctlArgs: [`--cacert=${tls.caFile}`, `--cert=${tls.certFile}`, `--key=${tls.keyFile}`],
  });
  await etcd.turnOnAuth();

  const cluster = new TestCluster(etcd, {
    cluster: { etcd: etcd.urls, tls, ...ETCD_USER, leaseSeconds: 15 },
  });
  const start = async (own: object, password = 'the-password') =>
    (await cluster.add({ cluster: own })).start({ env: { ETCD_PASSWORD: password } });
  const leader = await start({});
  const standby = await start({});
  await standby.client().submit('a');

  // A restart makes etcd forget the tokens that it gave out.
  for (const member of etcd.members) await member.kill().then(member.start);
  await standby.client().submit('b');
  await cluster.converge();
  expect(leader.server?.stderr()).not.toContain('the-password');

  await Promise.all([
    expect(start({}, 'wrong')).rejects.toThrow(/exited with 2.*authentication failed/s),
    expect(start({ name: 'other' })).rejects.toThrow(/exited with 2.*permission denied/s),
    expect(start({ tls: { ...tls, caFile: foreign.caFile }, leaseSeconds: 3 })).rejects.toThrow(
      /exited with 2.*certificate/s,
    ),
    expect(start({ tls: { caFile: tls.caFile }, leaseSeconds: 3 })).rejects.toThrow(
      /exited with 2.*Cannot reach etcd/s,
    ),
    expect(start({ tls: { ...tls, keyFile: foreign.keyFile } })).rejects.toThrow(
      /exited with 2.*cluster.tls cannot be used/s,
    ),
  ]);
});

/** One request, with no retry. */
const submitOnce = async (node, body) => (await node.post('/v1/chains/main/txs', body)).status;

it('gets a new JWT at once when users or roles change, and keeps its leader', async () => {
  const cluster = await guardedCluster({ cluster: { leaseSeconds: 15 } }, { args: jwtArgs() });
  const leader = await (await cluster.add()).start();
  await (await cluster.add()).start();
  for (const change of ['user add stranger:secret', 'role add another', 'user delete stranger']) {
    await cluster.etcd.ctl(...change.split(' '));
    expect(await submitOnce(leader, change)).toBe(200);
  }
  await cluster.converge();
  expect(leader.server?.stderr()).not.toContain('No longer leading');
});

it('starts with a username before authentication is on, and writes on as it is turned on and off', async () => {
  const etcd = await startEtcd({ size: 1 });
  const cluster = new TestCluster(etcd, { cluster: { ...ETCD_USER, leaseSeconds: 15 } });
  const leader = await (await cluster.add()).start();
  expect(await submitOnce(leader, 'before')).toBe(200);
  await etcd.turnOnAuth();
  expect(await submitOnce(leader, 'with a password')).toBe(200);
  await etcd.ctl('auth', 'disable');
  expect(await submitOnce(leader, 'after')).toBe(200);
});
