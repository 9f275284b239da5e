// How a node leaves its port. A caller must be able to tell that its request may be sent again, so each one gets a
// refused connection or an answer, and never a reset. docs/load-balancers.md says which races remain.
import type { Server, ServerResponse } from 'node:http';
import { Server as TcpServer, type Socket } from 'node:net';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { PawlError } from '@pawl/protocol';
import { CLOSE_GRACE_MS, CLOSING_MS } from '../backpressure/limits';
import { endWithProblem, writeProblem } from './problem';

const SWEEP_MS = 5;
const SHUTTING_DOWN = new PawlError('unavailable', 'the node is shutting down');

/** The answer that a connection is busy with. */
export function answerOn(socket: Socket & { _httpMessage?: ServerResponse | null }): ServerResponse | null {
  return socket._httpMessage ?? null;
}

/** A server's open connections, and when the last one came. */
export class Connections extends Set<Socket> {
  accepted = 0;
  acceptedAt = -Infinity;

  watch(server: Server): void {
    server.on('connection', (socket: Socket) => {
      this.accepted++;
      this.acceptedAt = performance.now();
      this.add(socket.once('close', () => this.delete(socket)));
    });
  }
}

/** Begins as it is made. From then on, each new request belongs to `refuse`. */
export class Closing {
  /** Resolves once the requests from before have their answers, or the grace is over. */
  readonly answered: Promise<void>;
  /** Resolves once the port and every connection are closed. */
  readonly done: Promise<void>;
  private readonly began = performance.now();
  private readonly dismissed = new WeakSet<Socket>();
  private readonly portClosed: Promise<void>;
  private idleMs = CLOSING_MS.idle;

  constructor(
    private readonly server: Server,
    private readonly connections: Connections,
  ) {
    this.portClosed = this.closePort();
    this.answered = this.untilAnswered();
    this.done = this.closeConnections();
  }

  /** Answers once the port is closed, so that a caller who tries again at once is refused, and not reset in the backlog. */
  refuse(response: ServerResponse): void {
    if (response.req.socket.writableEnded) return void response.req.resume(); // It has its 503 already.
    this.idleMs = CLOSING_MS.idleInTraffic;
    void this.portClosed.then(() => writeProblem(response, SHUTTING_DOWN, { connection: 'close' }));
  }

  private get elapsedMs(): number {
    return performance.now() - this.began;
  }

  /** The system resets each connection that is still in a closed port's backlog. So this waits for a lull. */
  private async closePort(): Promise<void> {
    const { connections } = this;
    const isLull = (): boolean => performance.now() - connections.acceptedAt >= CLOSING_MS.lull;
    while (!isLull() && this.elapsedMs < CLOSING_MS.awaitLull) await sleep(SWEEP_MS);
    // Each turn accepts one connection, so a whole turn without any shows that the backlog is empty.
    await nextTurn();
    for (let before = -1; before < connections.accepted && this.elapsedMs < CLOSE_GRACE_MS; await nextTurn())
      before = connections.accepted;
    // HTTP's own `close` would also drop the idle connections.
    TcpServer.prototype.close.call(this.server);
  }

  private async untilAnswered(): Promise<void> {
    const open = [...this.connections].flatMap((socket) => answerOn(socket) ?? []);
    const isOpen = (each: ServerResponse): boolean => !each.writableFinished && !each.req.socket.destroyed;
    while (open.some(isOpen) && this.elapsedMs < CLOSE_GRACE_MS) await sleep(SWEEP_MS);
  }

  private async closeConnections(): Promise<void> {
    await this.portClosed;
    const idleSince = new Map<Socket, number>();
    for (; this.connections.size > 0; await sleep(SWEEP_MS)) {
      const now = this.elapsedMs;
      for (const socket of this.connections) {
        if (!answerOn(socket) && !idleSince.has(socket)) idleSince.set(socket, now);
        // A busy caller soon sends another request, whose answer ends the connection in the proper way.
        const isIdle = !answerOn(socket) && now - (idleSince.get(socket) ?? now) >= this.idleMs;
        if (isIdle || now >= CLOSE_GRACE_MS) this.dismiss(socket);
      }
    }
    this.server.close(); // It stops the server's own timer.
  }

  /** Sends a 503 unasked. A request that is on its way gets that as its answer, and an idle caller just hangs up. */
  private dismiss(socket: Socket): void {
    if (this.dismissed.has(socket)) return;
    this.dismissed.add(socket);
    if (!socket.writable || answerOn(socket)?.headersSent) socket.destroy();
    else endWithProblem(socket, SHUTTING_DOWN, CLOSING_MS.linger);
  }
}
