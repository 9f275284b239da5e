import { once } from 'node:events';
import { Agent, createServer, request as send, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestEnd } from './cleanup';

export interface RpcRequest {
  readonly method: string;
  readonly params: readonly unknown[];
  /** The HTTP header. */
  readonly authorization?: string;
}

export type RpcAnswer = { readonly result?: unknown; readonly error?: { code: number; message: string } };

/** An answer with an HTTP status and headers of its own. */
export type RpcReply = RpcAnswer & { readonly status?: number; readonly headers?: Record<string, string> };

/** `hang` never answers, `cut` drops the connection, and a number is an HTTP status. */
export type RpcFault = RpcReply | 'hang' | 'cut' | number;

/** Stands between a node and anvil or a fake chain, to play an RPC that is down, slow or lying. */
export interface RpcProxy {
  /** With an API key in its path, as a provider's has. */
  readonly url: string;
  readonly requests: RpcRequest[];
  /** Decides each answer. Null passes everything through. */
  answer: ((request: RpcRequest, forward: () => Promise<RpcAnswer>) => RpcFault | Promise<RpcFault>) | null;
  target: string | ((request: RpcRequest) => Promise<RpcAnswer>);
}

export const RPC_API_KEY = 'apikey5f3a9c';

/** It lasts for the current test. */
export async function startRpcProxy(target: RpcProxy['target']): Promise<RpcProxy> {
  const agent = new Agent({ keepAlive: true });
  onTestEnd(() => agent.destroy());

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = (await json(incoming)) as RpcRequest;
    const request = { ...body, authorization: incoming.headers.authorization };
    proxy.requests.push(request);
    // Not `fetch`, which costs several times as much, and tests poll through here.
    const forward = async (): Promise<RpcAnswer> => {
      if (typeof proxy.target !== 'string') return proxy.target(request);
      const options = { method: 'POST', headers: { 'content-type': 'application/json' }, agent };
      const sent = send(proxy.target, options).end(JSON.stringify(body));
      const [answered] = (await once(sent, 'response')) as [IncomingMessage];
      sent.on('error', () => undefined); // From here on, `json` reports it.
      return (await json(answered)) as RpcAnswer;
    };
    const answer = await (proxy.answer ? proxy.answer(request, forward) : forward());
    if (answer === 'cut') response.destroy();
    else if (typeof answer === 'number') response.writeHead(answer).end(`no ${incoming.url}`);
    else if (answer !== 'hang') {
      const { status = 200, headers, ...sent }: RpcReply = answer;
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(sent));
    }
  }

  const server = createServer(
    (incoming, response) => void handle(incoming, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestEnd(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v2/${RPC_API_KEY}`;
  const proxy: RpcProxy = { url, requests: [], answer: null, target };
  return proxy;
}
