import * as Schema from '@effect/schema/Schema';
import { defineModel } from '@pawl/runtime';
import { Count } from '../stored';
import { Attempt, Hex, Inclusion, SettledBlock, SettlerEvent, type BlocksSettled } from './events';

export const MAX_DEADLINES = 64;
/** With this many posts not yet final, the next one waits. */
export const MAX_POSTS = 32;
/** If an attempt older than these is the one to be mined, its block is merely posted once more. */
const MAX_REPLACED = 15;

const Post = Schema.Struct({
  nonce: Count,
  block: SettledBlock,
  checkpoint: Schema.String,
  attempt: Attempt,
  /** The hashes of earlier attempts, newest first. Any of them may still be mined instead. */
  replaced: Schema.Array(Hex),
  inclusion: Schema.NullOr(Inclusion),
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
});
export type SettlerState = typeof SettlerState.Type;

const NO_POSTS = { posts: [], finalNonces: 0, lastPostTime: null };

export const settler = defineModel<SettlerState, SettlerEvent>({
  kind: 'settler',
  events: SettlerEvent,
  state: SettlerState,
  initial: { safe: null, finalized: null, deadlines: [], account: null, ...NO_POSTS },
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
      case 'PostSigned': {
        const { nonce, block, checkpoint, attempt } = event;
        const taken = state.posts.some(
          (post) => post.nonce === nonce || (post.inclusion && post.nonce > nonce),
        );
        if (taken || nonce < state.finalNonces) throw new Error(`nonce ${nonce} is spent`);
        // It commits to all that an earlier post did, so those that were never mined are forgotten.
        const mined = state.posts.filter((post) => post.inclusion);
        const post = { nonce, block, checkpoint, attempt, replaced: [], inclusion: null };
        return { ...state, posts: [...mined, post], lastPostTime: attempt.time };
      }
      case 'PostRepriced':
        return amend(state, event.nonce, ({ attempt, replaced }) => ({
          attempt: event.attempt,
          replaced: [attempt.hash, ...replaced].slice(0, MAX_REPLACED),
        }));
      case 'PostIncluded':
        return amend(state, event.nonce, () => ({ inclusion: event.inclusion }));
      case 'PostDropped':
        return amend(state, event.nonce, () => ({ inclusion: null }));
      case 'PostFinalized': {
        const posts = state.posts.filter((post) => post.nonce > event.nonce);
        return { ...state, posts, finalNonces: event.nonce + 1 };
      }
    }
  },
  isSigned: (event) => event.type === 'PostSigned' || event.type === 'PostRepriced',
});

function settle(state: SettlerState, { safe, finalized }: BlocksSettled): SettlerState {
  if (finalized.number < (state.finalized?.number ?? 0) || safe.number < finalized.number) {
    throw new Error(`safe ${safe.number} and finalized ${finalized.number} would undo a finalized block`);
  }
  const deadlines = state.deadlines.filter(
    ({ block }) => block.number > finalized.number && block.number <= safe.number,
  );
  return { ...state, safe, finalized, deadlines };
}

function amend(state: SettlerState, nonce: number, change: (post: Post) => Partial<Post>): SettlerState {
  if (!state.posts.some((post) => post.nonce === nonce)) throw new Error(`no post has nonce ${nonce}`);
  const posts = state.posts.map((post) => (post.nonce === nonce ? { ...post, ...change(post) } : post));
  return { ...state, posts };
}
