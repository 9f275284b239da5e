import { sequencer, withFixedState, type Core, type RecentState } from '@pawl/actors';
import { createAppHost, type AppRunner, type QueryResult, type StartRunner } from '@pawl/app-host';
import { rootMessage } from '@pawl/journal';
import { PawlError } from '@pawl/protocol';
import { openApp } from './apps';
import type { Config } from './config/types';

interface Loaded {
  readonly app: Promise<AppRunner | null>;
  readonly unloading: AbortController;
}

/** Answers the apps' queries. A node that does not sequence the chain, such as a standby or a mirror, loads an app at its first query. */
export class AppQueries {
  private readonly loaded = new Map<string, Loaded>();
  private reloads = 0;
  private isClosed = false;
  private live: ((chain: string) => AppRunner | null) | null = null;
  private startRunner: StartRunner | undefined;

  constructor(
    private readonly core: Core,
    private config: Config,
  ) {}

  /** From now on, queries run on the very code that executes. */
  useLive(appOf: (chain: string) => AppRunner | null, startRunner?: StartRunner): void {
    this.live = appOf;
    this.startRunner = startRunner;
    this.reload(this.config);
  }

  /** An app that was loaded for queries alone is loaded anew at the next one. A reload leaves a mirror's app as it is. */
  reload(config: Config): void {
    this.config = config;
    this.reloads++;
    for (const chain of this.loaded.keys()) if (!config.chains[chain]?.mirror) this.unload(chain);
  }

  close(): void {
    this.isClosed = true;
    for (const chain of this.loaded.keys()) this.unload(chain);
  }

  async run(chain: string, name: string, argsJson: string): Promise<QueryResult> {
    const { reloads } = this;
    try {
      const live = this.liveFor(chain);
      const app = live ? live(chain) : await this.load(chain);
      if (!app) throw new PawlError('not_found', `"${chain}" runs no app here, and so has no queries`);
      const checked = (state: RecentState): RecentState => {
        // Only a node that executes knows that its own code comes next. Here, `migrate` might well run backwards.
        if (live || !state.dueSetup(app.identity)) return state;
        throw new PawlError(
          'unavailable',
          `the state of "${chain}" is for another version of the app than this node has`,
        );
      };
      return await app.query({
        name,
        argsJson,
        withState: (use) => withFixedState(this.core, chain, (state) => use(checked(state))),
      });
    } catch (error) {
      // A reload may have closed the app. A query changes nothing, so the new app can answer it.
      if (reloads !== this.reloads) return this.run(chain, name, argsJson);
      if (error instanceof PawlError) throw error;
      throw new PawlError('unavailable', `the query could not run: ${rootMessage(error)}`);
    }
  }

  async names(chain: string): Promise<readonly string[] | null> {
    try {
      const live = this.liveFor(chain);
      const app = live ? live(chain) : await this.load(chain);
      return app && (app.traits?.queries ?? []);
    } catch (error) {
      throw new PawlError('unavailable', `the app could not be loaded: ${rootMessage(error)}`);
    }
  }

  private liveFor(chain: string): AppQueries['live'] {
    return this.config.chains[chain]?.mirror ? null : this.live;
  }

  private async load(chain: string): Promise<AppRunner | null> {
    const { core, config, loaded } = this;
    const settings = config.chains[chain];
    const { identity } = core.log.durable.of(sequencer, chain);
    if (!settings || !identity) return null;
    const known = loaded.get(chain);
    if (known) return known.app;
    if (this.isClosed) throw new Error('the node has stopped');
    const unloading = new AbortController();
    const startRunner =
      this.startRunner ?? createAppHost({ apps: 1, secretVariables: config.secretVariables });
    const app = openApp(core, { chain, settings, identity }, startRunner, unloading.signal).then(
      (opened) => opened.app,
    );
    loaded.set(chain, { app, unloading });
    // The next query tries again.
    app.catch(() => loaded.get(chain)?.app === app && this.unload(chain));
    return app;
  }

  private unload(chain: string): void {
    this.loaded.get(chain)?.unloading.abort();
    this.loaded.delete(chain);
  }
}
