import { postCalldata } from './calldata';
import { calldataOf, isPostedTo, postToContract } from './contract';
import { PostRepriced, PostSigned, type SettledBlock, type SettlerEvent } from './events';
import { headsIn, higher } from './heads';
import { MAX_POSTS, settles, type Post, type SettlerState } from './model';
import type { EvmPorts, SealedBlocks } from './ports';
import { isStuck, signAttempt, type Unsigned } from './price';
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

const FULL: Plan = {
  trouble: `${MAX_POSTS} posts await the settlement chain's finalized tag, and the next one waits for them`,
};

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

async function pursue(post: Post, situation: Situation): Promise<Plan> {
  const { outlook, evm, now } = situation;
  // Sending the same bytes again is harmless, and is all that a node which lost them needs.
  const send = post.attempt.raw;
  if (post.inclusion) return { send, trouble: behind(post, outlook) };
  if (!isStuck(post.attempt, outlook, now)) return { send };
  const signed = await signAttempt(await unsignedOf(post, situation), post.attempt, outlook, evm, now);
  if (typeof signed === 'string') return { send, trouble: signed };
  const { attempt } = signed;
  return { events: [PostRepriced.make({ nonce: post.nonce, attempt })], send: attempt.raw };
}

/** Any attempt of a post may be the one that is mined, so all have the same content, whatever the config says by now. */
async function unsignedOf(
  { nonce, block, content }: Pick<Post, 'nonce' | 'block' | 'content'>,
  { evm, blocks }: Situation,
): Promise<Unsigned> {
  if ('checkpoint' in content)
    return { nonce, to: evm.chain.address, data: postCalldata(block, content.checkpoint) };
  const data = await calldataOf(block, content, blocks.log);
  return { nonce, to: content.contract, data, earlierGas: BigInt(content.gas) };
}

async function postNewest(situation: Situation): Promise<Plan> {
  const { state, evm, blocks, now } = situation;
  const mined = state.posts.filter((post) => post.inclusion);
  const intervalMs = evm.intervalMs ?? mined.length * PAUSE_PER_POST_MS;
  if (state.lastPostTime !== null && Math.abs(now - state.lastPostTime) < intervalMs) return {};
  const reached = higher(headsIn(state).finalized, mined.findLast(settles)?.block).number;
  const isFull = mined.length >= MAX_POSTS;

  if (evm.contract === null) {
    const { block, checkpoint } = await blocks.newestCovered();
    if (block.number <= reached) return {};
    return isFull ? FULL : postToSelf(block, checkpoint, situation);
  }
  const block = await blocks.newestLogged();
  // A block that is settled already is posted once more if this contract has not had it.
  if (!block || block.number < reached) return {};
  if (block.number === reached && isPostedTo(state, evm.contract, block)) return {};
  return isFull ? FULL : postToContract(evm.contract, block, situation);
}

async function postToSelf(block: SettledBlock, checkpoint: string, situation: Situation): Promise<Plan> {
  const { outlook, evm, now } = situation;
  const { nonce } = outlook;
  const unsigned = await unsignedOf({ nonce, block, content: { checkpoint } }, situation);
  const signed = await signAttempt(unsigned, null, outlook, evm, now);
  if (typeof signed === 'string') return { trouble: signed };
  const { attempt } = signed;
  return { events: [PostSigned.make({ nonce, block, checkpoint, attempt })], send: attempt.raw };
}

function behind({ inclusion }: Post, { tip }: Outlook): string {
  return `the RPC is behind: at its block ${tip.height} it lacks a post that was seen in block ${inclusion?.height}`;
}
