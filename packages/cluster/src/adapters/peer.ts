import { buffer } from 'node:stream/consumers';
import { rootMessage } from '@pawl/journal';
import { ERROR_STATUS, ROUTES } from '@pawl/protocol';
import { PrunedError, TransientError } from '../errors';
import type { Peer } from '../member/ports';
import { decodePage, type Commit } from '../log/commit';

const SILENCE_MS = 15_000;

/** A peer over HTTP. */
export class HttpPeer implements Peer {
  constructor(
    readonly url: string,
    private readonly token: string,
    private readonly signal: AbortSignal,
  ) {}

  async commitAfter(offset: number, withDigest: boolean): Promise<Commit> {
    return decodePage(
      await buffer(this.get(`${ROUTES.peerEvents.path}?after=${offset}&digest=${withDigest}`)),
    );
  }

  backup(): AsyncIterable<Uint8Array> {
    return this.get(ROUTES.peerBackup.path);
  }

  private async *get(path: string): AsyncGenerator<Uint8Array, void> {
    const hangUp = new AbortController();
    const signal = AbortSignal.any([this.signal, hangUp.signal]);
    const heard = async <T>(step: Promise<T>): Promise<T> => {
      const timer = setTimeout(() => hangUp.abort(new Error('no answer in time')), SILENCE_MS);
      try {
        return await step;
      } catch (error) {
        throw new TransientError(`the peer ${this.url}: ${rootMessage(error)}`);
      } finally {
        clearTimeout(timer);
      }
    };

    try {
      const headers = { authorization: `Bearer ${this.token}` };
      const { status, body } = await heard(fetch(this.url + path, { headers, redirect: 'error', signal }));
      if (status === ERROR_STATUS.pruned) throw new PrunedError(`the peer ${this.url} lacks an archive file`);
      if (status !== 200 || !body) throw new TransientError(`the peer ${this.url}: HTTP status ${status}`);
      const reader = (body as ReadableStream<Uint8Array>).getReader();
      for (let next = await heard(reader.read()); !next.done; next = await heard(reader.read()))
        yield next.value;
    } finally {
      hangUp.abort();
    }
  }
}
