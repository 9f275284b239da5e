import { joinBytes, MAX_REPLY_BYTES, networkFailure, oversized, silence } from './transport';
import type { Reply, Request } from './transport';

export async function fetchTransport(request: Request): Promise<Reply> {
  const { method, headers, base, path } = request;
  const hangUp = new AbortController();
  const signal = AbortSignal.any(request.signal ? [request.signal, hangUp.signal] : [hangUp.signal]);

  async function heard<T>(step: Promise<T>): Promise<T> {
    const timer = setTimeout(() => hangUp.abort(silence(request)), request.silenceMs);
    try {
      return await step;
    } catch (error) {
      throw networkFailure(request, error);
    } finally {
      clearTimeout(timer);
    }
  }

  // A Blob, because not every `fetch` can send a buffer again after a redirect.
  const body = request.body && new Blob([request.body as Uint8Array<ArrayBuffer>]);
  const response = await heard(fetch(base + path, { method, headers, body, signal }));

  async function* chunks(): AsyncGenerator<Uint8Array> {
    const reader = response.body?.getReader();
    try {
      while (reader) {
        const { done, value } = await heard(reader.read());
        if (done) return;
        yield value;
      }
    } finally {
      hangUp.abort();
    }
  }

  async function bytes(): Promise<Uint8Array> {
    const parts: Uint8Array[] = [];
    let total = 0;
    for await (const part of chunks()) {
      parts.push(part);
      total += part.length;
      if (total > MAX_REPLY_BYTES) throw networkFailure(request, oversized());
    }
    return joinBytes(parts);
  }

  // A browser hides redirects: it follows them itself, and drops the token. This one is worth making again.
  if (response.redirected && response.status === 401)
    return { status: 307, header: (name) => (name === 'location' ? response.url : undefined), bytes, chunks };
  return {
    status: response.status,
    header: (name) => response.headers.get(name) ?? undefined,
    bytes,
    chunks,
  };
}
