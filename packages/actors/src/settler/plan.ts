import { PostRepriced, PostSigned, type SettlerEvent } from './events';
import { headsIn, higher } from './heads';
import { MAX_POSTS, type Post, type SettlerState } from './model';
import type { EvmPorts, SealedBlocks } from './ports';
import { isStuck, signAttempt } from './price';
import type { Outlook } from './survey';

/** How long a node may lag with the receipt for a spent nonce, before someone else is taken to have spent it. */
const RECEIPT_GRACE_MS = 10_000;
/**
 * Without a set interval, each post that awaits finality puts the next one off by this much. A quick chain is then
 * posted to at once, and Ethereum about every 45 s. `MAX_POSTS` lasts for half an hour to finality.
 */
const PAUSE_PER_POST_MS = 2000;
/** A node that has just started has no finalized block for a while. */
const UNRESOLVED_GRACE_MS = 60_000;

export interface Plan {
  readonly events?: readonly SettlerEvent[];
  /** The transaction in flight, to be sent once the events are durable. */
  readonly send?: string;
  readonly trouble?: string;
  /** A post whose nonce is spent with no receipt for it, and when that was first seen. */
  readonly missing?: { readonly nonce: number; readonly since: number };
}

export interface Situation {
  readonly state: SettlerState;
  readonly outlook: Outlook;
  readonly evm: EvmPorts;
  readonly blocks: SealedBlocks;
  readonly now: number;
  readonly missing: Plan['missing'];
}

export async function plan(situation: Situation): Promise<Plan> {
  const next = await nextPost(situation);
  const trouble = [next.trouble ?? [], tagTrouble(situation) ?? []].flat().join('; ');
  return trouble ? { ...next, trouble } : next;
}

function tagTrouble({ state, outlook: { tagFailure, hasFinalized }, evm, now }: Situation): string | null {
  const advice = 'If the chain has no such tag, set settlement.confirmations';
  if (tagFailure) return `${tagFailure}. ${advice}`;
  if (hasFinalized || evm.confirmations !== null) return null;
  const isOverdue = state.posts.some(
    (post) => post.inclusion && now - post.attempt.time >= UNRESOLVED_GRACE_MS,
  );
  return isOverdue ? `the RPC has no finalized block. ${advice}` : null;
}

/**
 * Only the account's next nonce is ever signed or sent, so one transaction is in flight, and none leaves a gap.
 * If the journal has a post with that nonce, it is that one, whether it was never sent, forgotten or reorganised away.
 */
async function nextPost(situation: Situation): Promise<Plan> {
  const { state, outlook, evm, now } = situation;
  const { posts } = state;
  const inFlight = posts.find((post) => post.nonce === outlook.nonce);
  if (inFlight) return pursue(inFlight, situation);
  const ahead = posts.find((post) => post.inclusion && post.nonce > outlook.nonce);
  if (ahead) return { trouble: behind(ahead, outlook) };

  const spent = posts.findLast((post) => post.nonce < outlook.nonce);
  if (!spent || spent.inclusion) return postNewest(situation);
  const missing =
    situation.missing?.nonce === spent.nonce ? situation.missing : { nonce: spent.nonce, since: now };
  if (Math.abs(now - missing.since) < RECEIPT_GRACE_MS) return { missing };
  const trouble = `nonce ${spent.nonce} of ${evm.chain.address} is spent, and the RPC knows no post with it: is the key used elsewhere?`;
  return { trouble, ...(await postNewest(situation)), missing };
}

async function pursue(post: Post, { outlook, evm, now }: Situation): Promise<Plan> {
  // Sending the same bytes again is harmless, and is all that a node which lost them needs.
  const send = post.attempt.raw;
  if (post.inclusion) return { send, trouble: behind(post, outlook) };
  if (!isStuck(post.attempt, outlook, now)) return { send };
  const attempt = await signAttempt(post, post.attempt, outlook, evm, now);
  if (typeof attempt === 'string') return { send, trouble: attempt };
  return { events: [PostRepriced.make({ nonce: post.nonce, attempt })], send: attempt.raw };
}

async function postNewest({ state, outlook, evm, blocks, now }: Situation): Promise<Plan> {
  const mined = state.posts.filter((post) => post.inclusion);
  const intervalMs = evm.intervalMs ?? mined.length * PAUSE_PER_POST_MS;
  if (state.lastPostTime !== null && Math.abs(now - state.lastPostTime) < intervalMs) return {};
  const { block, checkpoint } = await blocks.newestCovered();
  if (block.number <= higher(headsIn(state).finalized, mined.at(-1)?.block).number) return {};
  if (mined.length >= MAX_POSTS)
    return {
      trouble: `${MAX_POSTS} posts await the settlement chain's finalized tag, and the next one waits for them`,
    };
  const post = { nonce: outlook.nonce, block, checkpoint };
  const attempt = await signAttempt(post, null, outlook, evm, now);
  if (typeof attempt === 'string') return { trouble: attempt };
  return { events: [PostSigned.make({ ...post, attempt })], send: attempt.raw };
}

function behind({ inclusion }: Post, { tip }: Outlook): string {
  return `the RPC is behind: at its block ${tip.height} it lacks a post that was seen in block ${inclusion?.height}`;
}
