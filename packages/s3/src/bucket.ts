import { Readable } from 'node:stream';
import { GetObjectCommand, PutObjectCommand, S3Client, S3ServiceException } from '@aws-sdk/client-s3';
import type { ByteRange, ObjectContent, ObjectStore } from '@pawl/journal';
import { Watchdog } from './watchdog';

export interface S3Settings {
  /** `s3://bucket/prefix`, without a slash at its end. */
  readonly url: string;
  readonly endpoint: string | null;
  readonly region: string | null;
}

/** A read is below the 15 s that a cluster's member waits for a peer. A store may take longer to finish a large write. */
const SILENCE_MS = { read: 10_000, write: 60_000 };
const MAX_MESSAGE_LENGTH = 300;
const ignore = (): void => undefined;

/** The objects under one prefix of an S3 bucket. The SDK finds the credentials. */
export class Bucket implements ObjectStore {
  readonly url: string;
  private readonly client: S3Client;
  private readonly bucket: string;
  private readonly prefix: readonly string[];

  constructor(
    { url, endpoint, region }: S3Settings,
    private readonly silenceMs = SILENCE_MS,
  ) {
    const [bucket = '', ...prefix] = url.slice('s3://'.length).split('/');
    [this.url, this.bucket, this.prefix] = [url, bucket, prefix];
    this.client = new S3Client({
      region: region ?? (process.env.AWS_REGION || 'us-east-1'),
      // Few servers but AWS's have a host name for each bucket.
      ...(endpoint !== null && { endpoint, forcePathStyle: true }),
      // The journal checks every byte by its own hashes, and many servers refuse the SDK's checksums.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      // Its warnings would break into the node's log, and each failure is reported anyway.
      logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    });
  }

  async put(name: string, { size, md5, body }: ObjectContent, signal: AbortSignal): Promise<void> {
    const watchdog = new Watchdog(signal, this.silenceMs.write);
    async function* watched(): AsyncGenerator<Uint8Array, void> {
      for await (const chunk of body) {
        watchdog.noteProgress();
        yield chunk;
      }
    }
    const Body = Readable.from(watched(), { objectMode: false }).on('error', (error) =>
      watchdog.abort(error),
    );
    const command = new PutObjectCommand({
      ...this.place(name),
      Body,
      ContentLength: size,
      ContentMD5: md5.toString('base64'),
    });
    try {
      await watchdog.guard(this.client.send(command, { abortSignal: watchdog.signal }));
    } catch (error) {
      watchdog.abort(error);
      throw explain(error);
    } finally {
      watchdog.stop();
      Body.destroy();
    }
  }

  async get(
    name: string,
    range: ByteRange | null,
    signal: AbortSignal,
  ): Promise<AsyncIterable<Uint8Array> | null> {
    const watchdog = new Watchdog(signal, this.silenceMs.read);
    const Range = range ? `bytes=${range.at}-${range.at + range.length - 1}` : undefined;
    const command = new GetObjectCommand({ ...this.place(name), Range });
    try {
      const { Body } = await watchdog.guard(this.client.send(command, { abortSignal: watchdog.signal }));
      // Someone waits for a range, so a store that sends it drop by drop gets no more time.
      return received(Body as Readable, watchdog, range === null);
    } catch (error) {
      watchdog.stop();
      if (error instanceof S3ServiceException && error.name === 'NoSuchKey') return null;
      // The object ends before the range begins.
      if (error instanceof S3ServiceException && error.name === 'InvalidRange') return Readable.from([]);
      throw explain(error);
    }
  }

  close(): void {
    this.client.destroy();
  }

  private place(name: string): { Bucket: string; Key: string } {
    return { Bucket: this.bucket, Key: [...this.prefix, name].join('/') };
  }
}

async function* received(
  body: Readable,
  watchdog: Watchdog,
  mayTakeLong: boolean,
): AsyncGenerator<Uint8Array, void> {
  const chunks = body[Symbol.asyncIterator]() as AsyncIterator<Uint8Array, void>;
  try {
    for (let next; !(next = await watchdog.guard(chunks.next())).done;) {
      if (mayTakeLong) watchdog.noteProgress();
      yield next.value;
    }
  } finally {
    watchdog.stop();
    body.destroy();
  }
}

/** One short line, since a store chooses these words and status shows them. Any other error stays as it is. */
function explain(error: unknown): unknown {
  const { name, message, code, $metadata } = error as Partial<S3ServiceException & { code: string }>;
  if (name === 'CredentialsProviderError')
    return new Error('there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY');
  if (!$metadata) return error;
  const status = $metadata.httpStatusCode;
  const text = status === undefined ? message || code : `HTTP ${status} ${name}: ${message}`;
  return new Error(
    String(text)
      .replace(/\n[^]*/, '')
      .slice(0, MAX_MESSAGE_LENGTH),
  );
}
