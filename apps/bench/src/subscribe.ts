import { connect, type Socket } from 'node:net';

/** Asks for a chain's whole stream on a bare socket, which takes little from the node that shares its cores. */
export function subscribe(url: string, chain: string, packed: boolean): Socket {
  const { host, hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname);
  socket.write(
    `GET /v1/chains/${chain}/stream/txs?from=0&packed=${packed} HTTP/1.1\r\nHost: ${host}\r\n\r\n`,
  );
  return socket;
}
