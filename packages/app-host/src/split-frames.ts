import { frameBody, frameCount, parseFrames } from '@pawl/protocol';

export function splitFrames(bytes: Uint8Array): Uint8Array[] {
  const frames = parseFrames(bytes);
  return Array.from({ length: frameCount(frames) }, (_, position) => frameBody(frames, position));
}
