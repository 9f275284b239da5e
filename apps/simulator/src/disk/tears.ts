import type { Random } from '../random';

export const PAGE_BYTES = 4096;

/** Gives what the disk has of a log whose bytes from `synced` on were not yet synced. It may change `log`. */
type Tear = (log: Buffer, synced: number, random: Random) => Buffer;

/** The unsynced bytes, as views of the log, page by page. The first page may also hold synced bytes, which are safe. */
function pagesOf(log: Buffer, synced: number): Buffer[] {
  const pages: Buffer[] = [];
  for (let at = synced; at < log.length; at += PAGE_BYTES - (at % PAGE_BYTES))
    pages.push(log.subarray(at, at + PAGE_BYTES - (at % PAGE_BYTES)));
  return pages;
}

const ofPages =
  (harm: (pages: Buffer[], random: Random) => void): Tear =>
  (log, synced, random) => (harm(pagesOf(log, synced), random), log);

const zero = (pages: readonly Buffer[]): void => pages.forEach((page) => page.fill(0));

const scramble = (pages: readonly Buffer[], random: Random): void =>
  pages.forEach((page) => page.forEach((_, i) => (page[i] = random.below(256))));

/** What a power cut can make of a commit. A file's length and each of its pages reach the disk on their own. */
export const TEARS = {
  'cut short': (log, synced, random) => log.subarray(0, random.between(synced, log.length - 1)),
  'all zeros': ofPages(zero),
  'only the first page written': ofPages((pages) => zero(pages.slice(1))),
  'the first page zeros': ofPages((pages) => zero(pages.slice(0, 1))),
  'an early page zeros': ofPages((pages) => zero(pages.slice(1, 2))),
  'the last page zeros': ofPages((pages) => zero(pages.slice(-1))),
  'some pages zeros': ofPages((pages, random) => zero(pages.filter(() => random.chance(0.5)))),
  'some pages garbage': ofPages((pages, random) =>
    scramble(
      pages.filter(() => random.chance(0.5)),
      random,
    ),
  ),
  'all garbage': ofPages(scramble),
} as const satisfies Record<string, Tear>;

export const TEAR_NAMES = Object.keys(TEARS) as (keyof typeof TEARS)[];
