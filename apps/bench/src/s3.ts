import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  awaitOutput,
  end,
  freePort,
  makeDirectory,
  removeDirectory,
  start,
  usageOf,
  type Usage,
} from './processes';

/** With these and an endpoint, the SDK looks nowhere else for credentials or a server. */
export const S3_ENV = {
  AWS_ACCESS_KEY_ID: 'pawl-bench',
  AWS_SECRET_ACCESS_KEY: 'a-secret-for-the-benchmark',
  AWS_SESSION_TOKEN: '',
  AWS_PROFILE: '',
  AWS_EC2_METADATA_DISABLED: 'true',
};

export interface S3Server {
  readonly url: string;
  readonly endpoint: string;
  countObjects(): number;
  usage(): Usage;
  stop(): Promise<void>;
}

/** The `rclone` on PATH as an S3 server, on loopback. It shares this machine's cores and disk, as a real store would not. */
export async function startS3(): Promise<S3Server> {
  const directory = makeDirectory();
  const objects = join(directory, 'buckets/bench');
  mkdirSync(objects, { recursive: true });
  const address = `127.0.0.1:${await freePort()}`;
  const child = start('rclone', [
    ...['serve', 's3', join(directory, 'buckets')],
    `--addr=${address}`,
    `--auth-key=${S3_ENV.AWS_ACCESS_KEY_ID},${S3_ENV.AWS_SECRET_ACCESS_KEY}`,
    `--config=${join(directory, 'rclone.conf')}`,
    // Or it would read each file again for every request, in order to hash it.
    '--etag-hash=',
    '--ignore-checksum',
  ]);
  await awaitOutput(child, /Starting s3 server/);
  return {
    url: 's3://bench',
    endpoint: `http://${address}`,
    countObjects: () => readdirSync(objects).length,
    usage: () => usageOf(child),
    async stop() {
      await end(child, 'SIGKILL');
      removeDirectory(directory);
    },
  };
}
