import { configHash, mustHold, PawlError, type BlockConfig, type PublicConfig } from '@pawl/protocol';
import type { Mirroring } from '../../mirror/mirroring';
import { quote } from '../../mirror/misbehaviour';
import type { AppVersion, MirrorHost } from '../../mirror/ports';
import { readOwnWrites } from '../app-storage';
import { readConfig } from '../config';
import { readOpening } from '../contents';
import type { SignedContents } from './signed-contents';

/** One of the mirror's versions, and the config that gives a block's hash with it. */
export interface Match {
  readonly version: AppVersion;
  readonly config: BlockConfig;
}

/** Finds out under which config a block was made. The hash covers `params`, so only a mirror that has those can be sure. */
export class Configs {
  private known: { readonly hash: string; readonly config: PublicConfig } | null = null;

  constructor(
    private readonly host: MirrorHost,
    private readonly mirroring: Mirroring,
  ) {}

  /** On a source's word. A text says why there is none. */
  async told(contents: SignedContents): Promise<PublicConfig | string> {
    const { block, claims } = contents;
    return this.find(contents, ({ app }) =>
      mustHold(
        block.number === 0 || (app === null) === (claims.length === 0),
        `its config of block ${block.number} is false`,
      ),
    );
  }

  /** A text says what the mirror lacks. */
  async match(contents: SignedContents): Promise<Match | string> {
    const { number, configHash: hash } = contents.block;
    const matchOf = (told: PublicConfig): Match | undefined =>
      this.host.mirror.versions
        .map((version) => ({
          version,
          config: { ...told, app: version.app?.identity ?? null, params: version.params },
        }))
        .find(({ config }) => configHash(config) === hash);
    const found = await this.find(contents, (config) => {
      if (!matchOf(config)) throw new Error(lacking(number, config, this.host.mirror.versions));
    });
    return typeof found === 'string' ? found : (matchOf(found) as Match);
  }

  /** Whether `migrate` is due depends on the parent's app, which a mirror without the app took on a source's word. */
  async doubtAboutSetup({ parent, block }: SignedContents): Promise<string | null> {
    if (!parent || parent.configHash === block.configHash) return null;
    const { host } = this;
    const { log, chain } = host;
    const opening = await readOwnWrites(host, chain, (view) =>
      readOpening({ catalog: log.catalog, view, chain }, parent.number),
    ).catch(nullIfCold);
    return opening?.type === 'BlockOpened'
      ? null
      : `the app of block ${parent.number} may be only a source's word. Start this mirror in a new directory`;
  }

  private async find(
    { parent, block }: SignedContents,
    mustFit: (config: PublicConfig) => void,
  ): Promise<PublicConfig | string> {
    const { sources } = this.mirroring;
    const { number, configHash: hash } = block;
    const stored =
      this.known?.hash === hash
        ? this.known.config
        : parent?.configHash === hash && (await this.stored(parent.number));
    const fitting = async (config: PublicConfig): Promise<PublicConfig> => (mustFit(config), config);
    const config =
      (stored && (await fitting(stored).catch(() => null))) ||
      (await sources.use(
        'config',
        ({ blocks }) => blocks > number,
        ({ api }) => api.config(number).then(fitting),
      ));
    if (config) return (this.known = { hash, config }).config;
    const reasons = sources.all.flatMap(({ failures }) => failures.get('config')?.message ?? []);
    return [...new Set(reasons)].join('; ') || `no source gives the config of block ${number}`;
  }

  /** Null if the event that holds it is in cold storage. */
  private stored(number: number): Promise<PublicConfig | null> {
    const { host } = this;
    const { log, chain } = host;
    return readOwnWrites(host, chain, (view) =>
      readConfig({ catalog: log.catalog, view, chain }, log.durable, number),
    ).catch(nullIfCold);
  }
}

function nullIfCold(error: unknown): null {
  if (error instanceof PawlError) return null;
  throw error;
}

function lacking(number: number, { app }: PublicConfig, versions: readonly AppVersion[]): string {
  const ran = `block ${number} ran ${app ? quote(`${JSON.stringify(app.name)} version ${JSON.stringify(app.version)}`) : 'no app'}`;
  const isListed = versions.some(
    (each) => each.app?.identity.name === app?.name && each.app?.identity.version === app?.version,
  );
  if (isListed)
    return `${ran}, with other params than this mirror has. Give them as params, or under mirror.earlierApps`;
  return `${ran}. Give ${app ? 'that version as app, or' : '{ app: false }'} under mirror.earlierApps`;
}
