// What a cluster keeps in etcd, under /pawl/NAME/. Nothing in it is a secret, beyond the journal's own contents.
import * as Schema from '@effect/schema/Schema';
import { canonicalJson, ConfigError, CountSchema } from '@pawl/protocol';
import type { Entry, KeyRange } from './store';

/** Written once, by the first node. */
const Identity = Schema.Struct({
  format: Schema.Literal(1),
  publicKey: Schema.String,
  origin: Schema.String,
});
/**
 * The end of a commit. `mark` is its fingerprint, and `bytes` counts all that ever went through the tail. It can
 * get no more fields: an older version would drop them, and could then never match the head in a campaign.
 */
const Position = Schema.Struct({ offset: CountSchema, mark: Schema.String, bytes: CountSchema });
/** Written with the head. An older leader leaves it behind, so it names its offset. */
const Digest = Schema.Struct({ offset: CountSchema, digest: Schema.String });
/** Lives as long as its lease. A lease serves one term, so this value is the fencing token. */
const Leader = Schema.Struct({ lease: Schema.String, url: Schema.String });
/**
 * A leader's offer of the lead to the member that advertises `to`, and that member's answer. It lives under the lease
 * of whoever leads. A new leader removes the offer that it has `taken` once it takes writes.
 */
const Offer = Schema.Struct({
  to: Schema.String,
  stage: Schema.Literal('made', 'accepted', 'declined', 'taken'),
  /** Why it was declined. */
  reason: Schema.optional(Schema.String),
});
/** What makes a chain's blocks final. `outside` is `manual` or `evm`, where it is not known which. */
const SettlementRule = Schema.Union(
  Schema.Struct({ kind: Schema.Literal('local'), finalizeAfterMs: CountSchema }),
  Schema.Struct({
    kind: Schema.Literal('evm'),
    chainId: Schema.NullOr(CountSchema),
    confirmations: Schema.NullOr(CountSchema),
    /** Left out where there is none, so that such a rule has the bytes that an earlier release writes. */
    contract: Schema.optional(Schema.String),
  }),
  Schema.Struct({
    kind: Schema.Literal('manual', 'outside'),
    /** A hash of the witnesses' quorum. That settlement is stored as `outside`, which an earlier release can read. */
    quorum: Schema.optional(Schema.String),
  }),
);
/** By chain. They outlast every leader. */
const SettlementRules = Schema.Record({ key: Schema.String, value: SettlementRule });
const Announcement = Schema.Struct({
  /** Names a data directory, across restarts. */
  node: Schema.String,
  url: Schema.NullOr(Schema.String),
  readOnly: Schema.Boolean,
  /** How much of the cluster's history it holds durably. */
  offset: CountSchema,
  /** SHA-256 of the token that it shows to peers. */
  tokenHash: Schema.String,
  /** Its chains whose settlement is not `local`. It is all that an older version tells of its rules, or reads of ours. */
  settledOutside: Schema.optional(Schema.Array(Schema.String)),
  /** The newest stored format that it can read. A version that does not say reads format 1. */
  format: Schema.optional(CountSchema),
  /** An older version does not say, and would not see an offer. */
  answersOffers: Schema.optional(Schema.Boolean),
});

export type Identity = typeof Identity.Type;
export type Position = typeof Position.Type;
export type Digest = typeof Digest.Type;
export type Leader = typeof Leader.Type;
export type Offer = typeof Offer.Type;
export type SettlementRule = typeof SettlementRule.Type;
export type SettlementRules = typeof SettlementRules.Type;
export type Announcement = typeof Announcement.Type;

export interface SharedState {
  readonly identity: Identity;
  /** The tail holds the commits above `floor`, up to `head`. */
  readonly floor: Position;
  readonly head: Position;
  /** Of the history up to `head`, unless an older version wrote that. */
  readonly digest: string | null;
  readonly leader: Leader | null;
  readonly offer: Offer | null;
  /** `value` is the key's bytes, for a write to compare. It is null while there is no such key. */
  readonly settlement: { readonly rules: SettlementRules; readonly value: Buffer | null };
}

/** A state in which the leader's offer waits for its member. */
export type Offered = SharedState & { readonly leader: Leader; readonly offer: Offer };

export function isOfferedTo(url: string | null, state: SharedState): state is Offered {
  const { leader, offer } = state;
  return leader !== null && offer?.to === url && (offer.stage === 'made' || offer.stage === 'accepted');
}

const digits = (number: number): string => String(number).padStart(16, '0');

export class Keys {
  constructor(private readonly name: string) {}

  state(field: keyof SharedState | 'probe'): Buffer {
    return this.key(`state/${field}`);
  }

  member({ url, node }: Announcement): Buffer {
    return this.key(`members/${url ?? node}`);
  }

  /**
   * Holds bytes of the commit that ends at offset `last`, from its byte `at` on. The first key of a commit ends
   * with its digest: older versions take nothing from these keys but their order.
   */
  part(last: number, at: number, digest: string | null = null): Buffer {
    return this.key(`tail/${digits(last)}/${digits(at)}${digest === null ? '' : `#${digest}`}`);
  }

  digestIn(part: Buffer): string | undefined {
    return part.toString().split('#')[1];
  }

  all(folder: 'state' | 'members' | 'tail'): KeyRange {
    return { start: this.key(`${folder}/`), end: this.key(`${folder}0`) };
  }

  private key(path: string): Buffer {
    return Buffer.from(`/pawl/${this.name}/${path}`);
  }
}

/** etcd compares values as bytes, so equal values must give equal bytes. */
export function encodeValue(value: object): Buffer {
  return Buffer.from(canonicalJson(value));
}

function decoder<T>(schema: Schema.Schema<T>): (entry: Entry) => T {
  const decode = Schema.decodeUnknownOption(Schema.parseJson(schema));
  return ({ key, value }) => {
    const decoded = decode(value.toString());
    if (decoded._tag === 'Some') return decoded.value;
    throw new ConfigError(
      `etcd's key ${JSON.stringify(key.toString())} was not written by this version of Pawl. ` +
        'Upgrade this node, or choose another cluster.name.',
    );
  };
}

const decodeIdentity = decoder(Identity);
const decodePosition = decoder(Position);
const decodeDigest = decoder(Digest);
const decodeRules = decoder(SettlementRules);
const decodeLeader = decoder(Leader);
const decodeOffer = decoder(Offer);
export const decodeAnnouncement = decoder(Announcement);

/** Null if there is no such cluster. */
export function decodeState(entries: readonly Entry[]): SharedState | null {
  function read<T>(field: keyof SharedState, decode: (entry: Entry) => T): T | null {
    const entry = entries.find(({ key }) => key.toString().endsWith(`/${field}`));
    return entry ? decode(entry) : null;
  }
  const identity = read('identity', decodeIdentity);
  const [floor, head] = [read('floor', decodePosition), read('head', decodePosition)];
  if (!identity || !floor || !head) return null;
  const latest = read('digest', decodeDigest);
  const digest = latest?.offset === head.offset ? latest.digest : null;
  const leader = read('leader', decodeLeader);
  const offer = read('offer', decodeOffer);
  const settlement = read('settlement', (entry) => ({ rules: decodeRules(entry), value: entry.value }));
  return {
    identity,
    floor,
    head,
    digest,
    leader,
    offer,
    settlement: settlement ?? { rules: {}, value: null },
  };
}
