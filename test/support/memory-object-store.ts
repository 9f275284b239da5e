import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { ByteRange, ObjectContent, ObjectStore } from '@pawl/journal';

/** For tests that need only Node. The system tests use a real S3 server. */
export class MemoryObjectStore implements ObjectStore {
  readonly url = 's3://memory/pawl';
  readonly objects = new Map<string, Buffer>();
  /** The method of each request so far. */
  readonly requests: ('put' | 'get')[] = [];
  /** Each request waits for this, and fails if it rejects. */
  before: (method: 'put' | 'get') => unknown = () => undefined;

  /** For the config. No request goes to the endpoint. */
  settings(localBytes = 0): { url: string; endpoint: string; localBytes: number } {
    return { url: this.url, endpoint: 'http://127.0.0.1:1', localBytes };
  }

  async put(name: string, { body }: ObjectContent): Promise<void> {
    await this.begin('put');
    this.objects.set(name, await buffer(body));
  }

  async get(name: string, range: ByteRange | null): Promise<AsyncIterable<Uint8Array> | null> {
    await this.begin('get');
    const bytes = this.objects.get(name);
    return bytes ? Readable.from([range ? bytes.subarray(range.at, range.at + range.length) : bytes]) : null;
  }

  close(): void {}

  private async begin(method: 'put' | 'get'): Promise<void> {
    this.requests.push(method);
    await this.before(method);
  }
}
