import { parseVerifierKey, type Json } from '@pawl/protocol';
import { field, integer, list, orNull, section, text } from './fields';
import { inbox } from './inbox';
import { ANY, DAY_MS, isBareUrl, readJson, variable } from './values';

function readUrls(value: unknown): readonly string[] | undefined {
  const urls: unknown[] = [value].flat();
  const isValid = urls.length > 0 && urls.every((url) => typeof url === 'string' && isBareUrl(url));
  return isValid ? [...new Set((urls as string[]).map((url) => url.replace(/\/+$/, '')))] : undefined;
}

function readKey(value: unknown): string | undefined {
  try {
    parseVerifierKey(value as string);
    return (value as string).trim();
  } catch {
    return undefined;
  }
}

/** Each key that is left out is the chain's own. */
const earlierApp = section({
  app: field<string | false | null>(
    'a path, or false for blocks without an app',
    (value) => (value === false || (typeof value === 'string' && value !== '') ? value : undefined),
    null,
  ),
  params: field<Json>('plain JSON', readJson, null),
  inbox: orNull(inbox),
});

export const mirror = orNull(
  section({
    url: field<string | readonly string[]>(
      'a URL such as https://sequencer.example, with no credentials or query, or a list of them',
      readUrls,
    ),
    verifierKey: field("the chain's verifier key, whole, as `pawl key` prints it", readKey),
    /** The chain's name at the sources. Null stands for the name in its key. */
    chain: text("a chain's name", (value) => /^[\w-]+$/.test(value), null),
    tokenEnv: variable,
    earlierApps: list(earlierApp),
    accept: list(integer(0, ANY)),
    lostUpTo: section({ txs: integer(0, ANY, 0), blocks: integer(0, ANY, 0) }),
    pollMs: integer(10, DAY_MS, 250),
  }),
);
export type MirrorSettings = NonNullable<typeof mirror.Type>;

/** The name that its operator gave the chain. */
export function nameInKey(verifierKey: string): string {
  return parseVerifierKey(verifierKey).origin.split('/').at(-1) as string;
}

interface Mirrored {
  readonly app: string | false | null;
  readonly mirror: MirrorSettings | null;
  readonly retired: boolean;
}

/** What is wrong with each mirrored chain. */
export function checkMirrors(config: {
  readonly chains: Readonly<Record<string, Mirrored>>;
  readonly cluster: object | null;
}): { path: string[]; message: string }[] {
  function complaint(
    name: string,
    { app, retired }: Mirrored,
    { verifierKey, earlierApps, accept }: MirrorSettings,
  ): string | null {
    if (config.cluster) return 'cannot be in a cluster. Run several mirrors instead';
    if (retired) return 'cannot be retired. Leave mirror out, and the copy is served read-only';
    if (!app)
      return earlierApps.length + accept.length > 0 ? 'has earlierApps or accept, which need an app' : null;
    const original = nameInKey(verifierKey);
    return name === original
      ? null
      : `runs an app, which sees the chain's name. So it must be named as in its key: ${JSON.stringify(original)}`;
  }
  return Object.entries(config.chains).flatMap(([name, chain]) => {
    const message = chain.mirror && complaint(name, chain, chain.mirror);
    return message ? [{ path: ['chains', name, 'mirror'], message }] : [];
  });
}
