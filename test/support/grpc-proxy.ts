import { once } from 'node:events';
import { connect, createServer, type IncomingHttpHeaders, type ServerHttp2Session } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { onTestEnd } from './cleanup';

export interface GrpcProxy {
  readonly url: string;
  /** The method of each call so far, such as `Txn`. */
  readonly calls: string[];
  /** Methods that are answered as etcd answers a user who may not call them. */
  readonly denied: Set<string>;
}

const DENIAL = { 'grpc-status': '7', 'grpc-message': 'etcdserver: permission denied' };

/** Stands between its clients and a member of etcd, for the current test. */
export async function startGrpcProxy(target: string): Promise<GrpcProxy> {
  const [calls, denied] = [[] as string[], new Set<string>()];
  const upstream = connect(target).on('error', () => undefined);
  const sessions: ServerHttp2Session[] = [];
  const server = createServer().on('session', (session) => sessions.push(session));

  server.on('stream', (client, headers) => {
    const method = headers[':path']?.split('/').at(-1) ?? '';
    calls.push(method);
    client.on('error', () => undefined);
    if (denied.has(method))
      return client.resume().respond({ 'content-type': 'application/grpc', ...DENIAL }, { endStream: true });

    const call = upstream.request(headers).on('error', () => client.destroy());
    let trailers: IncomingHttpHeaders = {};
    call.on('trailers', (received: IncomingHttpHeaders) => (trailers = received));
    call.on('response', (answer) => {
      if (client.destroyed) return;
      if ('grpc-status' in answer) return client.respond(answer, { endStream: true });
      client.respond(answer, { waitForTrailers: true });
      call.pipe(client).on('wantTrailers', () => client.sendTrailers(trailers));
    });
    client.on('close', () => call.destroy()).pipe(call);
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestEnd(() => {
    for (const session of [upstream, ...sessions]) session.destroy();
    server.close();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, calls, denied };
}
