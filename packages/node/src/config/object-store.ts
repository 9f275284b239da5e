import { field, integer, section, text } from './fields';
import { ANY, isBareUrl } from './values';

/** A bucket, and a prefix of characters that need no escaping. */
const S3_URL = /^s3:\/\/[a-z0-9][\w.-]{1,254}(\/(?!\.\.?(\/|$))[\w.=@+-]+)*$/i;

/** No app's process inherits these. */
export const AWS_SECRETS = [
  'AWS_ACCESS_KEY_ID',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_SESSION_TOKEN',
  'AWS_CONTAINER_AUTHORIZATION_TOKEN',
];

function readUrl(value: unknown): string | undefined {
  const url = typeof value === 'string' ? value.replace(/\/+$/, '') : '';
  return S3_URL.test(url) && url.length <= 512 ? url : undefined;
}

export const objectStore = section({
  url: field(
    'a URL such as s3://bucket/pawl, whose path has only letters, digits and / . _ - = @ +',
    readUrl,
  ),
  /** Null stands for AWS itself. */
  endpoint: text('a URL such as http://10.0.0.1:9000, with no credentials or query', isBareUrl, null),
  /** Null stands for AWS_REGION, or else us-east-1. */
  region: text('a region such as us-east-1', (value) => /^[a-z0-9][a-z0-9-]{0,62}$/i.test(value), null),
  /** For the whole node: the newest archive files up to this size stay on its disk. */
  localBytes: integer(0, ANY, 10_000_000_000),
});
