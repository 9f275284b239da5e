// The AWS SDK is slow to load, and most nodes never need it. So the module that imports it is loaded on demand.
import type { ObjectStore } from '@pawl/journal';
import type { S3Settings } from './bucket';

export type { S3Settings };

/** Makes no request. */
export function openS3(settings: S3Settings): ObjectStore {
  let loading: Promise<ObjectStore> | undefined;
  const load = (): Promise<ObjectStore> =>
    (loading ??= import('./bucket').then(({ Bucket }) => new Bucket(settings)));
  return {
    url: settings.url,
    put: async (...args) => (await load()).put(...args),
    get: async (...args) => (await load()).get(...args),
    close: () =>
      void loading?.then(
        (bucket) => bucket.close(),
        () => undefined, // The request that loaded it has failed with this.
      ),
  };
}
