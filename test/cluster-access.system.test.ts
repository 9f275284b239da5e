import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchDirectory } from './support/cleanup';
import { TestCluster } from './support/cluster';
import { startEtcd } from './support/etcd';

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
      '--bcrypt-cost=4',
    ],
    ctlArgs: [`--cacert=${tls.caFile}`, `--cert=${tls.certFile}`, `--key=${tls.keyFile}`],
  });
  for (const command of [
    'user add root:root-password',
    'user grant-role root root',
    'role add pawl',
    'role grant-permission pawl --prefix=true readwrite /pawl/test/',
    'user add pawl:the-password',
    'user grant-role pawl pawl',
    'auth enable',
  ])
    await etcd.ctl(...command.split(' '));

  const cluster = new TestCluster(etcd, {
    cluster: { etcd: etcd.urls, tls, username: 'pawl', passwordEnv: 'ETCD_PASSWORD', leaseSeconds: 15 },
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
