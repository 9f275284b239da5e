import { request as plainRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { request as secureRequest } from 'node:https';

export interface Question {
  readonly method: 'GET' | 'POST';
  readonly headers: OutgoingHttpHeaders;
  readonly body?: string;
  readonly signal: AbortSignal;
}

export interface Answer {
  readonly status: number;
  readonly headers: IncomingMessage['headers'];
  /** Must be called. Past the limit it throws, and closes the connection. */
  readUpTo(maxBytes: number): Promise<Buffer>;
}

/** One request to a party that is not trusted. It follows no redirect, and costs a fraction of what `fetch` does. */
export function askStranger(url: string, { method, headers, body, signal }: Question): Promise<Answer> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const target = new URL(url);
    const outgoing = (target.protocol === 'https:' ? secureRequest : plainRequest)(target, {
      method,
      headers,
    });
    // Not through the `signal` option, which stays attached to a socket that is kept alive.
    const abort = (): void => void outgoing.destroy(signal.reason as Error);
    signal.addEventListener('abort', abort);
    outgoing.on('error', reject);
    outgoing.on('close', () => {
      signal.removeEventListener('abort', abort);
      // An answer that switches protocols brings neither a response nor an error.
      reject(new Error('it closed the connection without an answer'));
    });
    outgoing.on('response', (incoming) =>
      resolve({
        status: incoming.statusCode ?? 0,
        headers: incoming.headers,
        readUpTo: (maxBytes) =>
          readUpTo(incoming, maxBytes).catch((error: unknown) => {
            throw signal.aborted ? signal.reason : error;
          }),
      }),
    );
    outgoing.end(body);
  });
}

async function readUpTo(incoming: AsyncIterable<Buffer>, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming) {
    if ((bytes += chunk.length) > maxBytes) throw new Error(`its answer is over ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
