import type { IncomingMessage } from 'node:http';
import { PawlError } from '@pawl/protocol';
import { LOOPBACK_HOST } from './link';

const LOOPBACK_PEER = /^(::1$|(::ffff:)?127\.)/;
/** A proxy on this machine is a loopback peer too. */
const PROXY_HEADERS = ['forwarded', 'via', 'x-forwarded-for', 'x-forwarded-host', 'x-real-ip'];

/** Throws unless the request was made on this machine, and not by another site's page, whatever `cors` allows. */
export function requireLocal({ socket, headers }: Pick<IncomingMessage, 'socket' | 'headers'>): void {
  const { host = '', origin = `http://${host}` } = headers;
  const isLocal = LOOPBACK_PEER.test(socket.remoteAddress ?? '') && LOOPBACK_HOST.test(host);
  if (!isLocal || PROXY_HEADERS.some((name) => name in headers))
    throw new PawlError(
      'forbidden',
      'the inspector answers on loopback only; reach it through an SSH tunnel',
    );
  if (origin !== `http://${host}`)
    throw new PawlError('forbidden', "the inspector answers no other site's page");
}
