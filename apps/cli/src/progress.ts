export interface Progress {
  /** `total` is undefined while it is not known. */
  update(done: number, total: number | undefined, label: string): void;
  stop(): void;
}

/** A bar on stderr if that is a terminal, and otherwise nothing. */
export async function startProgress(): Promise<Progress> {
  if (!process.stderr.isTTY) return { update() {}, stop() {} };
  const { SingleBar, Format } = (await import('cli-progress')).default;
  const bar = new SingleBar({
    stream: process.stderr,
    barsize: 24,
    barCompleteChar: '█',
    barIncompleteChar: '░',
    clearOnComplete: true,
    // Cuts a long line itself. The default turns the terminal's wrapping off, and Ctrl-C would leave it so.
    linewrap: true,
    format(options, { progress }, { label, sized }: { label: string; sized: boolean }) {
      return sized
        ? `${Format.BarFormat(progress, options)} ${Math.floor(progress * 100)}%  ${label}`
        : label;
    },
  });
  bar.start(1, 0, { label: '', sized: false });
  return {
    update(done, total, label) {
      bar.update(total ? done / total : 0, { label, sized: total !== undefined });
    },
    stop: () => bar.stop(),
  };
}
