import * as Schema from '@effect/schema/Schema';
import { defineModel } from '@pawl/runtime';
import { Count } from '../stored';
import {
  Attempt,
  ContractCall,
  Hex,
  Inclusion,
  SettledBlock,
  SettlerEvent,
  type BlocksSettled,
} from './events';

export const MAX_DEADLINES = 64;
/** With this many posts not yet final, the next one waits. */
export const MAX_POSTS = 32;
/** If an attempt older than these is the one to be mined, its block is merely posted once more. */
const MAX_REPLACED = 15;

const Post = Schema.Struct({
  nonce: Count,
  block: SettledBlock,
  /** A checkpoint goes to the account itself, and a call to its contract. */
  content: Schema.Union(Schema.Struct({ checkpoint: Schema.String }), ContractCall),
  attempt: Attempt,
  /** The hashes of earlier attempts, newest first. Any of them may still be mined instead. */
  replaced: Schema.Array(Hex),
  inclusion: Schema.NullOr(Inclusion),
  /** It is included, and its contract did not take it. */
  failed: Schema.Boolean,
});
export type Post = typeof Post.Type;

const SettlerState = Schema.Struct({
  /** Both are null until block 0 is sealed, and then start there. */
  safe: Schema.NullOr(SettledBlock),
  finalized: Schema.NullOr(SettledBlock),
  /** For `local`: the blocks that await finality, rising in both number and deadline. */
  deadlines: Schema.Array(Schema.Struct({ block: SettledBlock, deadline: Count })),
  /** For `evm`. */
  account: Schema.NullOr(Schema.Struct({ chainId: Count, address: Hex })),
  /** The posts that are not yet final, by nonce. */
  posts: Schema.Array(Post),
  /** Every nonce below this one is spent for good. */
  finalNonces: Count,
  lastPostTime: Schema.NullOr(Count),
  /** Null unless the newest post went to a contract. `size` is that post's, and `failures` counts those in a row. */
  contract: Schema.NullOr(Schema.Struct({ address: Hex, size: Count, failures: Count })),
});
export type SettlerState = typeof SettlerState.Type;

const NO_POSTS = { posts: [], finalNonces: 0, lastPostTime: null, contract: null };

/** The state before posts could go to a contract. */
interface StateV1 extends Omit<SettlerState, 'posts' | 'contract'> {
  readonly posts: readonly (Omit<Post, 'content' | 'failed'> & { readonly checkpoint: string })[];
}

export const settler = defineModel<SettlerState, SettlerEvent>({
  kind: 'settler',
  events: SettlerEvent,
  state: SettlerState,
  initial: { safe: null, finalized: null, deadlines: [], account: null, ...NO_POSTS },
  migrations: [
    (old: StateV1): SettlerState => ({
      ...old,
      posts: old.posts.map(({ checkpoint, ...post }) => ({
        ...post,
        content: { checkpoint },
        failed: false,
      })),
      contract: null,
    }),
  ],
  evolve(state, event) {
    switch (event.type) {
      case 'BlocksSettled':
        return settle(state, event);
      case 'FinalityScheduled': {
        const { block, deadline } = event;
        const sooner = state.deadlines.filter((each) => each.deadline < deadline);
        return { ...state, deadlines: [...sooner.slice(0, MAX_DEADLINES - 1), { block, deadline }] };
      }
      case 'AccountChosen':
        return { ...state, ...NO_POSTS, account: { chainId: event.chainId, address: event.address } };
      case 'PostSigned':
        return { ...addPost(state, event, { checkpoint: event.checkpoint }), contract: null };
      case 'ContractPostSigned': {
        const { contract: address } = event.call;
        const failures = state.contract?.address === address ? state.contract.failures : 0;
        const contract = { address, size: event.block.number + 1, failures };
        return { ...addPost(state, event, event.call), contract };
      }
      case 'PostRepriced':
        return amend(state, event.nonce, ({ attempt, replaced }) => ({
          attempt: event.attempt,
          replaced: [attempt.hash, ...replaced].slice(0, MAX_REPLACED),
        }));
      case 'PostIncluded':
        return include(state, event.nonce, event.inclusion, false);
      case 'PostFailed':
        return include(state, event.nonce, event.inclusion, true);
      case 'PostDropped':
        return amend(state, event.nonce, () => ({ inclusion: null, failed: false }));
      case 'PostFinalized': {
        const posts = state.posts.filter((post) => post.nonce > event.nonce);
        return { ...state, posts, finalNonces: event.nonce + 1 };
      }
    }
  },
  isSigned: ({ type }) => type === 'PostSigned' || type === 'ContractPostSigned' || type === 'PostRepriced',
});

/** Null for a post to the account itself. */
export function callOf({ content }: Post): ContractCall | null {
  return 'contract' in content ? content : null;
}

/** Whether the post is mined, and counts for its block. */
export function settles({ inclusion, failed }: Post): boolean {
  return inclusion !== null && !failed;
}

function settle(state: SettlerState, { safe, finalized }: BlocksSettled): SettlerState {
  if (finalized.number < (state.finalized?.number ?? 0) || safe.number < finalized.number) {
    throw new Error(`safe ${safe.number} and finalized ${finalized.number} would undo a finalized block`);
  }
  const deadlines = state.deadlines.filter(
    ({ block }) => block.number > finalized.number && block.number <= safe.number,
  );
  return { ...state, safe, finalized, deadlines };
}

function addPost(
  state: SettlerState,
  { nonce, block, attempt }: Pick<Post, 'nonce' | 'block' | 'attempt'>,
  content: Post['content'],
): SettlerState {
  const taken = state.posts.some((post) => post.nonce === nonce || (post.inclusion && post.nonce > nonce));
  if (taken || nonce < state.finalNonces) throw new Error(`nonce ${nonce} is spent`);
  // It commits to all that an earlier post did, so those that were never mined are forgotten.
  const mined = state.posts.filter((post) => post.inclusion);
  const post = { nonce, block, content, attempt, replaced: [], inclusion: null, failed: false };
  return { ...state, posts: [...mined, post], lastPostTime: attempt.time };
}

function include(state: SettlerState, nonce: number, inclusion: Inclusion, failed: boolean): SettlerState {
  const after = amend(state, nonce, () => ({ inclusion, failed }));
  const { contract, posts } = state;
  if (!contract || posts.at(-1)?.nonce !== nonce) return after;
  return { ...after, contract: { ...contract, failures: failed ? contract.failures + 1 : 0 } };
}

function amend(state: SettlerState, nonce: number, change: (post: Post) => Partial<Post>): SettlerState {
  if (!state.posts.some((post) => post.nonce === nonce)) throw new Error(`no post has nonce ${nonce}`);
  const posts = state.posts.map((post) => (post.nonce === nonce ? { ...post, ...change(post) } : post));
  return { ...state, posts };
}
