import {
  emptiedError,
  loadConfig,
  parseConfig,
  withApp,
  type Config,
  type ConfigInput,
  type Logger,
} from '@pawl/node';
import { ConfigError } from '@pawl/protocol';
import { NO_TOKENS, readTokens, type Tokens } from '@pawl/server';
import type { StartNodeOptions } from './start-node';

/** A config, with the tokens that it names. */
export interface Setup {
  readonly config: Config;
  readonly tokens: Tokens;
  /** What a program gave in place of a file. */
  readonly input: ConfigInput | undefined;
  /** True for a file that sets nothing. */
  readonly isEmpty: boolean;
}

/** Where a node's config comes from, at its start and at each reload. */
export class ConfigSource {
  readonly file: string | null;

  constructor(
    private readonly options: Pick<StartNodeOptions, 'config' | 'configFile' | 'app' | 'http'>,
    private readonly logger: Logger,
  ) {
    this.file = options.configFile ?? null;
  }

  async read(): Promise<Setup> {
    const setup = await this.load(this.options.config);
    if (setup.isEmpty)
      this.logger.warn('The config file is empty of settings, so no token guards a chain', {
        file: this.file,
      });
    return setup;
  }

  /** An editor may be in the middle of saving the file, and its defaults would open every chain. */
  async readAgain(before: Setup, input = before.input): Promise<Setup> {
    const setup = await this.load(input);
    if (setup.isEmpty && !before.isEmpty) throw emptiedError(this.file as string);
    return setup;
  }

  private async load(input: ConfigInput | undefined): Promise<Setup> {
    const { file, options } = this;
    if (file !== null && input !== undefined)
      throw new ConfigError('Give either config or configFile, not both');
    let isEmpty = false;
    const parsed =
      file === null ? parseConfig(input) : await loadConfig(file, { onEmpty: () => (isEmpty = true) });
    const config = withApp(parsed, options.app);
    return { config, tokens: options.http ? await readTokens(config) : NO_TOKENS, input, isEmpty };
  }
}
