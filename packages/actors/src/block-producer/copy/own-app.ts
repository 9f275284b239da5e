import type { AppVersion, MirrorHost, OpenVersion } from '../../mirror/ports';
import { LogAnswers } from '../../rerun/log-answers';
import { DraftState } from './draft-state';

/** A mirror's app, on the draft of the block in hand. One version is loaded at a time. */
export class OwnApp {
  readonly logs: LogAnswers;
  readonly draft: DraftState;
  private loaded: {
    readonly version: AppVersion;
    readonly hasSystemTxs: boolean;
    readonly app: OpenVersion;
  } | null = null;

  constructor(host: MirrorHost) {
    this.logs = new LogAnswers(host, host.chain);
    this.draft = new DraftState(host, host.chain, this.logs);
  }

  async load(version: AppVersion, hasSystemTxs: boolean): Promise<OpenVersion> {
    if (this.loaded?.version === version && this.loaded.hasSystemTxs === hasSystemTxs) return this.loaded.app;
    this.unload();
    if (!version.app) throw new Error('a block without an app has nothing to run');
    this.loaded = { version, hasSystemTxs, app: await version.app.open(this.draft, hasSystemTxs) };
    return this.loaded.app;
  }

  /** The only way to be rid of all that it has cached of a draft which is given up. */
  unload(): void {
    this.loaded?.app.close();
    this.loaded = null;
  }
}
