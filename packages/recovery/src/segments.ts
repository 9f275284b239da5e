import type { OffsetRange, Segment, SegmentError, View } from '@pawl/journal';

export interface FaultySegment {
  readonly chain: string;
  readonly segment: Segment;
  readonly error: SegmentError;
  readonly unreadable: readonly OffsetRange[];
}

/** Reads every segment to its end. */
export async function findFaultySegments(view: View): Promise<FaultySegment[]> {
  const faulty: FaultySegment[] = [];
  for (const chain of view.streams.keys()) {
    for await (const segment of view.segments(chain)) {
      const fault = await view.archive.examine(chain, segment);
      if (fault) faulty.push({ chain, segment, ...fault });
    }
  }
  return faulty;
}
