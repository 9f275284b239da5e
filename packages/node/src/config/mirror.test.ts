import { resolve } from 'node:path';
import { signerFromSeed, verifierKeyOf } from '@pawl/protocol';
import { parseConfig } from './load';

const verifierKey = verifierKeyOf('example.com/main', signerFromSeed(new Uint8Array(32)).publicKey);
const url = 'https://sequencer.example';

test("a mirror's URLs become a list, its paths absolute, and its token a secret", () => {
  const mirror = {
    url: `${url}/`,
    verifierKey: `${verifierKey}\n`,
    tokenEnv: 'READ',
    earlierApps: [{ app: 'old.ts' }, { app: false }],
  };
  const config = parseConfig({ chains: { main: { app: 'app.ts', mirror } } }, 'here');
  expect(config.chains.main.mirror).toMatchObject({
    url: [url],
    verifierKey,
    earlierApps: [{ app: resolve('here/old.ts') }, { app: false }],
  });
  expect(config.secretVariables).toContain('READ');
});

test.each([
  [{ main: { mirror: { verifierKey } } }, 'chains.main.mirror.url is missing'],
  [{ main: { mirror: { url: [], verifierKey } } }, 'chains.main.mirror.url must be a URL'],
  [{ main: { mirror: { url: 'https://me:secret@example.com', verifierKey } } }, 'with no credentials'],
  [
    { main: { mirror: { url, verifierKey: verifierKey.slice(0, -4) } } },
    "verifierKey must be the chain's verifier key",
  ],
  [{ main: { mirror: { url, verifierKey, accept: [1] } } }, 'need an app'],
  [{ copy: { app: 'app.ts', mirror: { url, verifierKey } } }, 'must be named as in its key: "main"'],
  [{ main: { retired: true, mirror: { url, verifierKey } } }, 'cannot be retired'],
])('%j is refused', (chains, words) => {
  expect(() => parseConfig({ chains })).toThrow(words);
});
