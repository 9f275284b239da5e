import { setMaxListeners } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

/** Calls `listener` once, when the answer is out or its client has hung up; at once if that is past. */
export function onGone(response: ServerResponse, listener: () => void): void {
  const { socket } = response.req;
  if (response.closed || socket.destroyed) return listener();
  // A pipelined response that still waits for its turn is told nothing, so the socket is asked too.
  const gone = (): void => {
    response.off('close', gone);
    socket.off('close', gone);
    listener();
  };
  response.on('close', gone);
  socket.setMaxListeners(0).on('close', gone);
}

const signals = new WeakMap<Socket, AbortSignal>();

/** Aborts when the connection closes. Its requests share it, since a signal is costly to make and to abort. */
export function hangUpSignal(socket: Socket): AbortSignal {
  let signal = signals.get(socket);
  if (signal) return signal;
  const controller = new AbortController();
  const abort = (): void => controller.abort('the client hung up');
  if (socket.destroyed) abort();
  else socket.once('close', abort);
  signals.set(socket, (signal = controller.signal));
  setMaxListeners(0, signal);
  return signal;
}
