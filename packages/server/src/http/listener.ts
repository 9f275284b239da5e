import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ConfigError, PawlError } from '@pawl/protocol';
import {
  CLOSE_GRACE_MS,
  HEADERS_TIMEOUT_MS,
  IDLE_CONNECTION_MS,
  MAX_CONNECTIONS,
  MAX_HEADER_BYTES,
} from '../backpressure/limits';
import { writeProblem } from './problem';

const CAUSES: Readonly<Record<string, string>> = {
  EADDRINUSE: 'the port is in use',
  EACCES: 'this user may not open that port',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'the host name is unknown',
};

/** The node's port. It is bound before the journal opens, and answers 503 until it is given a handler. */
export class Listener {
  handler: RequestListener = (_, response) =>
    writeProblem(response, new PawlError('unavailable', 'the node is starting'));
  readonly server: Server;
  private closing: Promise<void> | null = null;

  private constructor(readonly host: string) {
    const handle: RequestListener = (request, response) => this.handler(request, response);
    this.server = createServer({
      maxHeaderSize: MAX_HEADER_BYTES,
      headersTimeout: HEADERS_TIMEOUT_MS,
      connectionsCheckingInterval: 1000,
      keepAliveTimeout: IDLE_CONNECTION_MS,
      keepAlive: true, // TCP's probes are all that finds a stalled subscriber whose machine is gone.
      keepAliveInitialDelay: IDLE_CONNECTION_MS,
      requireHostHeader: false, // Refused by `Access`, with a problem document.
    });
    this.server.maxConnections = MAX_CONNECTIONS;
    // "100 Continue" is left to `readBody`, so that a client that asks first never sends what is refused.
    this.server.on('request', handle).on('checkContinue', handle).on('checkExpectation', handle);
  }

  static async bind({ host = '127.0.0.1', port = 7340 }): Promise<Listener> {
    if (!Number.isInteger(port) || port < 0 || port > 65_535)
      throw new ConfigError(`The port must be a whole number from 0 to 65535, not ${port}`);
    // Node would take an empty host to mean every interface.
    if (!host) throw new ConfigError('The host must be a name or an address, such as 127.0.0.1');
    const listener = new Listener(host);
    try {
      await once(listener.server.listen({ host, port, backlog: 4096 }), 'listening');
    } catch (error) {
      const { code = '', message } = error as NodeJS.ErrnoException;
      const cause = CAUSES[code] ? `${CAUSES[code]} (${code})` : message;
      throw new ConfigError(`Cannot listen on ${bracketed(host)}:${port}: ${cause}`, { cause: error });
    }
    return listener;
  }

  get url(): string {
    return `http://${bracketed(this.host)}:${(this.server.address() as AddressInfo).port}`;
  }

  get isLoopback(): boolean {
    return /^(::1$|(::ffff:)?127\.)/.test((this.server.address() as AddressInfo).address);
  }

  /** Takes no more connections, and closes each one once its answer is out or the grace is over. */
  close(): Promise<void> {
    return (this.closing ??= new Promise((resolve) => {
      const sweep = setInterval(() => this.server.closeIdleConnections(), 10);
      const deadline = setTimeout(() => this.server.closeAllConnections(), CLOSE_GRACE_MS);
      this.server.close(() => {
        clearInterval(sweep);
        clearTimeout(deadline);
        resolve();
      });
    }));
  }
}

function bracketed(host: string): string {
  return host.includes(':') ? `[${host}]` : host;
}
