/** Walks through every way in which a series of choices can be made. The same earlier picks must lead to the same next choice. */
export class Choices {
  private readonly points: { pick: number; readonly count: number }[] = [];
  private at = 0;

  choose<T>(options: readonly T[]): T {
    if (options.length === 1) return options[0] as T;
    const { pick } = (this.points[this.at++] ??= { pick: 0, count: options.length });
    return options[Math.min(pick, options.length - 1)] as T;
  }

  /** Makes the same picks once more. */
  repeat(): void {
    this.at = 0;
  }

  /** Moves on to the next way. False if every way has been taken. */
  next(): boolean {
    const last = this.points.slice(0, this.at).findLastIndex(({ pick, count }) => pick + 1 < count);
    this.points.length = last + 1;
    this.at = 0;
    const point = this.points[last];
    if (point) point.pick++;
    return point !== undefined;
  }
}
