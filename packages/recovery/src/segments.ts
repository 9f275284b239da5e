import { pruner } from '@pawl/actors';
import {
  DamageError,
  type OffsetRange,
  type Segment,
  type SegmentError,
  type Upload,
  type View,
} from '@pawl/journal';
import type { States } from '@pawl/runtime';

export interface FaultySegment {
  readonly chain: string;
  readonly segment: Segment;
  readonly error: SegmentError;
  readonly unreadable: readonly OffsetRange[];
  readonly upload: Upload | null;
}

/** A reader that goes by the list of segments would pass over a lost row in silence. The pruner's count shows it. */
export async function requireSegmentsListed(view: View, states: States): Promise<void> {
  for (const chain of view.streams.keys()) {
    let bytes = 0;
    for await (const segment of view.segments(chain)) bytes += segment.bytes;
    if (bytes !== states.of(pruner, chain).bytes)
      throw new DamageError(`The journal's list of the archive files of "${chain}" is not whole`);
  }
}

/** Reads every segment to its end. */
export async function findFaultySegments(view: View): Promise<FaultySegment[]> {
  const faulty: FaultySegment[] = [];
  for (const chain of view.streams.keys()) {
    for await (const segment of view.segments(chain)) {
      const fault = await view.archive.examine(chain, segment);
      if (fault) faulty.push({ chain, segment, ...fault, upload: await view.uploadOf(chain, segment) });
    }
  }
  return faulty;
}
