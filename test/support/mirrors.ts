import { EventEmitter } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { inProcessRunner, type App } from '@pawl/app-host';
import { evidenceFiles, type Commits } from '@pawl/node';
import { verifierKeyOf, type MirrorStatus } from '@pawl/protocol';
import { Listener, NO_TOKENS, serve } from '@pawl/server';
import { onTestEnd, scratchDirectory } from './cleanup';
import { eventually } from './eventually';
import { startTestNode, TEST_SIGNER, type TestNode, type TestNodeOptions } from './node';
import { nativeSigner } from './signer';

export const keyOfChain = (chain = 'main'): string =>
  verifierKeyOf(`example.com/${chain}`, TEST_SIGNER.publicKey);

export interface ServedNode extends TestNode {
  readonly url: string;
  mirror(chain?: string): MirrorStatus;
}

export interface ServedOptions extends TestNodeOptions {
  /** By the name of its file. They run on the test's own thread. Without these, apps are real files in real processes. */
  readonly apps?: Readonly<Record<string, App<unknown>>>;
}

/** A node with the tests' key, behind a real HTTP server. */
export async function startServed({
  apps,
  data = scratchDirectory(),
  ...options
}: ServedOptions = {}): Promise<ServedNode> {
  const started = await startTestNode({
    data,
    evidenceOf: (chain) => evidenceFiles(data, chain),
    startRunner:
      apps &&
      (async (runner) =>
        inProcessRunner(
          apps[runner.file.split('/').at(-1) as string] as App<unknown>,
          runner.storage,
          runner,
        )),
    ...options,
    config: { origin: 'example.com', ...options.config },
  });
  const { node } = started;
  const listener = await Listener.bind({ port: 0 });
  onTestEnd(() => listener.close());
  void node.closed.catch(() => undefined).then(() => listener.close());
  await serve(
    listener,
    { node, adminToken: 'a-token-for-tests', commits: new EventEmitter() as Commits },
    NO_TOKENS,
  );
  const mirror = (chain = 'main'): MirrorStatus =>
    node.status().chains.find(({ name }) => name === chain)?.mirror as MirrorStatus;
  return { ...started, url: listener.url, mirror };
}

/** A node that mirrors `main`, and that does not have the operator's key. */
export function startMirror(
  url: string | readonly string[],
  {
    main = {},
    mirror = {},
    ...options
  }: ServedOptions & { readonly main?: object; readonly mirror?: object } = {},
): Promise<ServedNode> {
  const chain = { ...main, mirror: { url, verifierKey: keyOfChain(), pollMs: 50, ...mirror } };
  return startServed({
    signer: nativeSigner(new Uint8Array(32).fill(9)),
    ...options,
    config: { ...options.config, chains: { main: chain, ...options.config?.chains } },
  });
}

/** Resolves once the mirror has checked every block that the operator has sealed by now. */
export async function caughtUp(mirror: ServedNode, operator: TestNode, chain = 'main'): Promise<void> {
  await operator.node.chain(chain).flush();
  const last = operator.node.chain(chain).lastSealed();
  await eventually(() => {
    const checked = mirror.node.chain(chain).headsNow().localFinalized?.number ?? -1;
    if (checked < last) throw new Error(`${checked} of ${last}: ${JSON.stringify(mirror.mirror(chain))}`);
  });
}

export type Tamper = (
  path: string,
  body: Buffer,
  response: ServerResponse,
) => Buffer | string | undefined | null;

/** Passes GETs on to a node. `tamper` gives another body, or null if it has dealt with the answer itself. */
export async function startLiar(target: string, tamper: Tamper): Promise<string> {
  async function relay({ url = '' }: IncomingMessage, response: ServerResponse): Promise<void> {
    const answer = await fetch(target + url);
    const body = Buffer.from(await answer.arrayBuffer());
    response.statusCode = answer.status;
    const given = answer.ok ? tamper(url.replace(/^\/v1\/chains\/\w+/, ''), body, response) : body;
    if (given !== null) response.end(given ?? body);
  }
  const server = createServer(
    (request, response) => void relay(request, response).catch(() => response.destroy()),
  );
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestEnd(() => (server.closeAllConnections(), new Promise((resolve) => server.close(resolve))));
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
