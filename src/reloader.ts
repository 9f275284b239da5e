import { AppError, type ConfigInput, type Lifecycle, type Logger } from '@pawl/node';
import { ConfigError, PawlError, type Reloaded } from '@pawl/protocol';
import { changedTokens } from '@pawl/server';
import type { ConfigSource, Setup } from './config-source';

export interface ReloaderParts {
  readonly logger: Logger;
  readonly reloadNode: Lifecycle['reload'];
  /** Is called in the very step in which the node takes the config. */
  onSwitch(setup: Setup): void;
}

/** Runs reloads one after another, and says what came of each. */
export class Reloader {
  hasFailed = false;
  private last: Promise<unknown> = Promise.resolve();
  /** A reload that has yet to read the files serves all who ask meanwhile. */
  private waiting: Promise<Reloaded> | null = null;

  constructor(
    private readonly source: ConfigSource,
    private setup: Setup,
    private readonly parts: ReloaderParts,
  ) {}

  reload(input?: ConfigInput): Promise<Reloaded> {
    if (input === undefined && this.waiting) return this.waiting;
    const reloading: Promise<Reloaded> = this.last.then(() => {
      if (this.waiting === reloading) this.waiting = null;
      return this.run(input);
    });
    this.last = reloading.catch(() => undefined);
    if (input === undefined) this.waiting = reloading;
    return reloading;
  }

  private async run(input?: ConfigInput): Promise<Reloaded> {
    const { logger, reloadNode, onSwitch } = this.parts;
    const { source, setup: before } = this;
    const { file } = source;
    try {
      const setup = await source.readAgain(before, input);
      const alongside = (): void => onSwitch((this.setup = setup));
      const settings = await reloadNode(setup.config, { source: file ?? undefined, alongside });
      const changed = [...settings, ...changedTokens(before.tokens, setup.tokens)];
      this.hasFailed = false;
      logger.info('The config is reloaded', { changed: changed.join(', ') || 'nothing' });
      return { file, changed };
    } catch (error) {
      this.hasFailed = true;
      const { message } = error as Error;
      if (this.setup !== before) {
        logger.error('The config is reloaded, but not all of it has started', { error: message });
        throw new PawlError(
          'internal',
          `the new config and tokens are in force, but not all has started: ${message}`,
          {
            cause: error,
          },
        );
      }
      logger.error('The reload is refused, and nothing has changed', { error: message });
      throw error instanceof AppError ? new ConfigError(message, { cause: error }) : error;
    }
  }
}
