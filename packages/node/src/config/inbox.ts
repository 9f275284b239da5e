import { field, integer, list, section, text } from './fields';

/** YAML reads 0x… as a number unless it is in quotes. */
const hexOrText = field<string | null>(
  'text, in quotes if it begins with 0x',
  (value) => (typeof value === 'string' ? value : undefined),
  null,
);

export const inbox = list(
  section({
    chain: text("a chain's name", (value) => value !== ''),
    address: hexOrText,
    topic: hexOrText,
    /** Null stands for block 0 of a sequenced chain, and for the anchor of a followed one. */
    fromBlock: integer(0, Number.MAX_SAFE_INTEGER, null),
  }),
);

interface Chains {
  readonly chains: Readonly<Record<string, { readonly inbox: typeof inbox.Type }>>;
  readonly follow: object;
}

/** What is wrong with each entry of each inbox, given the chains that there are. */
export function checkInboxes({ chains, follow }: Chains): { path: (string | number)[]; message: string }[] {
  function complaint({
    chain,
    address,
    topic,
  }: (typeof inbox.Type)[number]): [key: string, message: string] | null {
    if (Object.hasOwn(chains, chain))
      return address === null ? null : ['address', `is for followed chains, and "${chain}" is sequenced`];
    if (!Object.hasOwn(follow, chain))
      return ['chain', `names ${JSON.stringify(chain)}, which is neither under "chains" nor under "follow"`];
    if (address !== null && !/^0x[0-9a-f]{40}$/i.test(address))
      return ['address', 'must be 0x and 40 hex digits'];
    return topic === null || /^0x[0-9a-f]{64}$/i.test(topic)
      ? null
      : ['topic', 'must be 0x and 64 hex digits'];
  }
  return Object.entries(chains).flatMap(([name, { inbox: entries }]) =>
    entries.flatMap((entry, at) => {
      const [key, message] = complaint(entry) ?? [];
      return key && message ? [{ path: ['chains', name, 'inbox', at, key], message }] : [];
    }),
  );
}
