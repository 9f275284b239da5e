// The world outside, as the actors of a mirrored chain meet it.
import { appStorage, recentState, sequencer } from '@pawl/actors';
import type { AppVersion, Core, EvidenceStore, MirrorPorts, OpenVersion, SourcePort } from '@pawl/actors';
import type { StartRunner } from '@pawl/app-host';
import { ConfigError, parseVerifierKey } from '@pawl/protocol';
import { runnerOptions, startUntil, type AppPlace } from '../apps';
import { requireEnv } from '../config/load';
import { nameInKey, type MirrorSettings } from '../config/mirror';
import type { ChainConfig } from '../config/types';
import { httpSource, type SourceTarget } from './http-source';

export interface MirrorAdapters {
  /** Reads a source of a mirror: over HTTP, unless this is given. */
  readonly openSource?: (target: SourceTarget) => SourcePort;
  /** Where a mirrored chain's evidence is kept. */
  readonly evidenceOf?: (chain: string) => EvidenceStore;
}

export interface MirroredPorts {
  readonly settings: ChainConfig;
  readonly mirror: MirrorPorts;
}

/** Throws unless the chain is new, or is a copy of the one that the config names. */
export function requireSameChain(
  { log }: Pick<Core, 'log'>,
  chain: string,
  { verifierKey }: MirrorSettings,
): void {
  const stored = log.durable.of(sequencer, chain).identity?.verifierKey ?? verifierKey;
  if (stored !== verifierKey)
    throw new ConfigError(
      `"${chain}" in this data directory has the key ${stored}, and chains.${chain}.mirror.verifierKey is another. ` +
        'Give the other chain a name or a directory of its own.',
    );
}

export async function openMirror(
  core: Core,
  chain: string,
  settings: ChainConfig & { readonly mirror: MirrorSettings },
  {
    openSource = httpSource,
    evidenceOf,
    startRunner,
  }: MirrorAdapters & { readonly startRunner: StartRunner },
  signal: AbortSignal,
): Promise<MirroredPorts> {
  const { url, verifierKey, tokenEnv, earlierApps, accept, lostUpTo, pollMs } = settings.mirror;
  if (!evidenceOf) throw new Error('A mirror needs a place for its evidence');
  requireSameChain(core, chain, settings.mirror);
  const key = parseVerifierKey(verifierKey);
  const token = tokenEnv === null ? null : requireEnv(tokenEnv, `chains.${chain}.mirror.tokenEnv`);
  const target = { chain: settings.mirror.chain ?? nameInKey(verifierKey), token, signal };

  const versions: AppVersion[] = [];
  for (const { app, params, inbox } of settings.app ? [settings, ...earlierApps] : []) {
    const own = {
      ...settings,
      app: app ?? settings.app,
      params: params ?? settings.params,
      inbox: inbox ?? settings.inbox,
    };
    const place = { chain, settings: own, identity: { origin: key.origin, verifierKey } };
    versions.push({
      ...own,
      app: own.app ? await loadVersion(core, place, own.app, startRunner, signal) : null,
    });
  }
  if (versions.length === 0) core.logger.warn('The mirror has no app, so it checks no results', { chain });
  const sources = [url].flat().map((each) => openSource({ ...target, url: each }));
  return {
    settings,
    mirror: {
      verifierKey,
      key,
      sources,
      versions,
      evidence: evidenceOf(chain),
      accept,
      leastGas: settings.block.maxGas,
      lostUpTo,
      pollMs,
    },
  };
}

/** Each version is loaded once now, for its name and so that an error in its code stops the start. */
async function loadVersion(
  core: Core,
  place: AppPlace,
  file: string,
  startRunner: StartRunner,
  signal: AbortSignal,
): Promise<NonNullable<AppVersion['app']>> {
  const open: NonNullable<AppVersion['app']>['open'] = (
    { storage, recent },
    hasSystemTxs,
  ): Promise<OpenVersion> =>
    startUntil(signal, startRunner({ ...runnerOptions(core, place, file), storage, recent, hasSystemTxs }));
  const reads = { storage: appStorage(core, place.chain), recent: recentState(core, place.chain) };
  const { identity, hooks, close } = await open(reads, false);
  close();
  return { identity, hooks, open };
}
