import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestEnd, scratchDirectory } from './cleanup';
import { eventually } from './eventually';
import { sparePort } from './ports';

/** With these and an endpoint, the SDK looks nowhere else for credentials or a server. */
export const S3_ENV = {
  AWS_ACCESS_KEY_ID: 'pawl-test',
  AWS_SECRET_ACCESS_KEY: 'the-secret-of-the-test',
  AWS_SESSION_TOKEN: '',
  AWS_PROFILE: '',
  AWS_EC2_METADATA_DISABLED: 'true',
};

/** Where an upload is held up: in its body, before its answer, or as it is read back. */
export type UploadStep = 'sending' | 'stored' | 'checking';

export interface TestS3 {
  /** For `objectStore`. */
  readonly settings: { readonly url: string; readonly endpoint: string; readonly localBytes: number };
  /** The server keeps each object as a file here. */
  readonly directory: string;
  /** The paths of those files, in order. */
  objects(): string[];
  /** The name in each PUT so far. */
  readonly puts: string[];
  start(): Promise<void>;
  kill(): Promise<void>;
  /** While this is true, no request is answered. */
  hangs: boolean;
  /** Resolves once the next upload has come to this step. That upload goes no further. */
  holdUpload(step: UploadStep): Promise<void>;
}

/** A real S3 server, `rclone serve s3`, behind a proxy that can hold requests up. Both are on loopback, for the current test. */
export async function startS3(): Promise<TestS3> {
  const root = scratchDirectory();
  const directory = join(root, 'buckets/bucket/pawl');
  mkdirSync(join(root, 'buckets/bucket'), { recursive: true });
  const port = await sparePort();
  let child: ChildProcess | null = null;
  let hold: { readonly step: UploadStep; reached(): void; name?: string } | null = null;

  const proxy = createServer((incoming, outgoing) => {
    if (s3.hangs) return;
    const { method, url: path = '', headers } = incoming;
    const name = path.replace(/^.*\/|\?.*/g, '');
    const held = hold;
    const stopAt = (step: UploadStep): boolean =>
      held?.step === step && ((hold = null), held.reached(), true);
    if (method === 'GET' && held?.name === name && stopAt('checking')) return;
    const upstream = request({ host: '127.0.0.1', port, method, path, headers, agent: false }, (answer) => {
      if (method === 'PUT' && stopAt('stored')) return;
      answer.on('error', () => outgoing.destroy());
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
    }).on('error', () => outgoing.destroy());
    outgoing.on('close', () => upstream.destroy());
    if (method === 'PUT') s3.puts.push(name);
    if (method === 'PUT' && held) held.name = name;
    if (method !== 'PUT' || held?.step !== 'sending') return void incoming.pipe(upstream);
    incoming.once('data', (first: Buffer) => upstream.write(first, () => stopAt('sending')));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');

  const s3: TestS3 = {
    settings: {
      url: 's3://bucket/pawl',
      endpoint: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
      localBytes: 0,
    },
    directory,
    objects: () =>
      (existsSync(directory) ? readdirSync(directory).sort() : []).map((name) => join(directory, name)),
    puts: [],
    hangs: false,
    holdUpload: (step) => new Promise((reached) => (hold = { step, reached })),
    async start() {
      const flags = [
        `--addr=127.0.0.1:${port}`,
        `--auth-key=${S3_ENV.AWS_ACCESS_KEY_ID},${S3_ENV.AWS_SECRET_ACCESS_KEY}`,
        `--config=${join(root, 'rclone.conf')}`,
        // So that it sees at once what a test does to its files.
        '--dir-cache-time=0s',
      ];
      child = spawn('rclone', ['serve', 's3', join(root, 'buckets'), ...flags], { stdio: 'ignore' });
      await once(child, 'spawn');
      await eventually(async () => void (await (await fetch(`http://127.0.0.1:${port}`)).text()));
    },
    async kill() {
      if (child?.kill('SIGKILL')) await once(child, 'exit');
      child = null;
    },
  };
  onTestEnd(() => (proxy.close(), proxy.closeAllConnections(), s3.kill()));
  await s3.start();
  return s3;
}
