import * as Schema from '@effect/schema/Schema';
import { defineModel, uploadWrites, type Upload } from '@pawl/runtime';
import { Count } from '../stored';
import { SegmentUploaded } from './events';

/** What has been uploaded in all. Which files those are is in the journal's list of uploads. */
const UploaderState = Schema.Struct({ files: Count, bytes: Count });
export type UploaderState = typeof UploaderState.Type;

export function uploadIn({ chain, first, last, url, size, hashes }: SegmentUploaded): Upload {
  return { stream: chain, first, last, url, size, hashes };
}

export const uploader = defineModel<UploaderState, SegmentUploaded>({
  kind: 'uploader',
  events: SegmentUploaded,
  state: UploaderState,
  initial: { files: 0, bytes: 0 },
  evolve: ({ files, bytes }, { size }) => ({ files: files + 1, bytes: bytes + size }),
  project: (event) => uploadWrites(uploadIn(event)),
  streamOf: ({ chain }) => chain,
});
