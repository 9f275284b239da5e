import type { MemberParts } from './ports';

/** A lasting fault is worded anew for each member of etcd that is tried, and must not flood the log. */
const LOG_EVERY_MS = 10_000;

/** What a node is waiting out, for its status and its log. */
export class Trouble {
  text: string | null = null;
  private logged: { readonly text: string; readonly at: number } | null = null;

  constructor(private readonly parts: Pick<MemberParts, 'clock' | 'logger'>) {}

  set(text: string | null): void {
    const { logged } = this;
    const { clock, logger } = this.parts;
    this.text = text;
    if (text === null) {
      if (logged) logger.info('The cluster goes on');
      this.logged = null;
    } else if (!logged || (logged.text !== text && clock.monotonic() - logged.at > LOG_EVERY_MS)) {
      logger.warn('The cluster is in trouble', { trouble: text });
      this.logged = { text, at: clock.monotonic() };
    }
  }
}
