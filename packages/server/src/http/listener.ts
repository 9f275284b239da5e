import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ConfigError, PawlError } from '@pawl/protocol';
import {
  HEADERS_TIMEOUT_MS,
  IDLE_CONNECTION_MS,
  MAX_CONNECTIONS,
  MAX_HEADER_BYTES,
} from '../backpressure/limits';
import { Closing, Connections } from './closing';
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
  private readonly connections = new Connections();
  private closing: Closing | null = null;

  private constructor(readonly host: string) {
    const handle: RequestListener = (request, response) =>
      this.closing ? this.closing.refuse(response) : this.handler(request, response);
    this.server = createServer({
      maxHeaderSize: MAX_HEADER_BYTES,
      headersTimeout: HEADERS_TIMEOUT_MS,
      connectionsCheckingInterval: 1000,
      keepAliveTimeout: IDLE_CONNECTION_MS,
      keepAlive: true, // TCP's probes are all that finds a stalled subscriber whose machine is gone.
      keepAliveInitialDelay: IDLE_CONNECTION_MS,
      requireHostHeader: false, // Refused by `Access`, with a problem document.
    });
    this.connections.watch(this.server);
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

  /** Begins to close, and resolves once no request needs the handler any more. */
  drain(): Promise<void> {
    return this.beginClosing().answered;
  }

  /** Answers each new request with 503, and closes each connection once its answer is out or the grace is over. */
  close(): Promise<void> {
    return this.beginClosing().done;
  }

  private beginClosing(): Closing {
    return (this.closing ??= new Closing(this.server, this.connections));
  }
}

function bracketed(host: string): string {
  return host.includes(':') ? `[${host}]` : host;
}
