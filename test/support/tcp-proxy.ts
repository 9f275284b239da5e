import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { onTestEnd } from './cleanup';

export type Direction = 'requests' | 'answers';

export interface TcpProxy {
  readonly port: number;
  /** Keeps bytes back and closes nothing, as a broken network does. Both ways, unless one is named. */
  hold(direction?: Direction): void;
  /** Delivers all that was kept back. */
  release(): void;
}

/** Stands between its clients and one loopback port, for the current test. */
export async function startProxy(target: number): Promise<TcpProxy> {
  const sockets = new Set<Socket>();
  const holding = new Set<Direction>();
  const held: { readonly to: Socket; readonly bytes: Buffer | null }[] = [];
  const deliver = (to: Socket, bytes: Buffer | null): void => void (bytes ? to.write(bytes) : to.end());

  function forward(from: Socket, to: Socket, direction: Direction): void {
    const pass = (bytes: Buffer | null): void =>
      holding.has(direction) ? void held.push({ to, bytes }) : deliver(to, bytes);
    sockets.add(from.setNoDelay());
    from.on('data', pass).on('error', () => undefined);
    from.on('close', () => (sockets.delete(from), pass(null)));
  }

  const server = createServer((client) => {
    const upstream = connect(target, '127.0.0.1');
    forward(client, upstream, 'requests');
    forward(upstream, client, 'answers');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestEnd(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });

  return {
    port: (server.address() as AddressInfo).port,
    hold(direction) {
      for (const each of direction ? [direction] : (['requests', 'answers'] as const)) holding.add(each);
    },
    release() {
      holding.clear();
      for (const { to, bytes } of held.splice(0)) deliver(to, bytes);
    },
  };
}
