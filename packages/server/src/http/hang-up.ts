import type { ServerResponse } from 'node:http';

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
