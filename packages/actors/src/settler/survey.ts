import { sizeWith } from './contract';
import { AccountChosen, PostDropped, PostFailed, PostFinalized, PostIncluded } from './events';
import type { Inclusion, SettledBlock, SettlerEvent } from './events';
import { headsIn, higher, moveHeads } from './heads';
import { callOf, settles, type Post, type SettlerState } from './model';
import type { EvmPorts, SettlementBlock, SettlementChain, SettlementReceipt } from './ports';

/** How far to look for a block below an empty height. */
const MAX_EMPTY_HEIGHTS = 64;

/** The settlement chain at one moment. */
export interface Outlook {
  readonly chainId: number;
  readonly tip: SettlementBlock;
  /** The account's next nonce after `tip`. */
  readonly nonce: number;
  /** Why a tag could not be read. That holds its head, and posts go on. */
  readonly tagFailure: string | null;
  readonly hasFinalized: boolean;
}

export interface Survey {
  readonly outlook: Outlook;
  readonly events: readonly SettlerEvent[];
}

/** Finds out what became of the posts, and how far that takes the heads. */
export async function survey(state: SettlerState, ports: EvmPorts): Promise<Survey> {
  const { chain } = ports;
  const chainId = await chain.chainId();
  requireChain(chainId, ports.chainId, state.account?.chainId);
  // Tags come first: a block that is then found on the chain below a tag was there when the tag was read.
  const { safeTag, finalizedTag, tagFailure } = await readTags(ports);
  const tip = await chain.block('latest');
  if (!tip) throw new Error('the RPC has no latest block');
  const outlook = {
    chainId,
    tip,
    nonce: await chain.nonce(tip.height),
    tagFailure,
    hasFinalized: finalizedTag !== null,
  };

  if (state.account?.chainId !== chainId || state.account.address !== chain.address)
    return { outlook, events: [AccountChosen.make({ chainId, address: chain.address })] };
  if (outlook.nonce < state.finalNonces) {
    throw new Error(
      `the RPC gives ${chain.address} nonce ${outlook.nonce}, though ${state.finalNonces - 1} is finalized: ` +
        'it is behind, or its chain was reset (then settle with a new key)',
    );
  }

  const { posts, events, lost } = await locatePosts(state.posts, outlook, chain);
  const heads = headsIn(state);
  // A tag that falls back is no news: only the loss of a post lowers safe, to the newest post before it.
  const undone = lost && lost.block.number <= heads.safe.number;
  const settling = posts.filter(settles);
  const standing = undone
    ? (settling.findLast((post) => post.nonce < lost.nonce)?.block ?? heads.finalized)
    : heads.safe;
  const safePost = await newestUnder(safeTag, settling, standing, tip, chain);
  const lastFinal = await newestUnder(finalizedTag, posts, null, tip, chain);
  if (lastFinal) events.push(PostFinalized.make({ nonce: lastFinal.nonce }));
  const finalPost = lastFinal?.failed
    ? await newestUnder(finalizedTag, settling, null, tip, chain)
    : lastFinal;

  const safe = higher(standing, safePost?.block);
  return { outlook, events: [...events, ...moveHeads(state, { safe, finalized: finalPost?.block })] };
}

type Tags = Readonly<Record<'safeTag' | 'finalizedTag', SettlementBlock | null>> &
  Pick<Outlook, 'tagFailure'>;

async function readTags({ chain, confirmations }: EvmPorts): Promise<Tags> {
  if (confirmations !== null) {
    const block = await blockAtDepth(chain, confirmations);
    return { safeTag: block, finalizedTag: block, tagFailure: null };
  }
  const failures: Partial<Record<'safe' | 'finalized', string>> = {};
  const read = (tag: 'safe' | 'finalized'): Promise<SettlementBlock | null> =>
    chain.block(tag).catch(({ message }: Error) => {
      failures[tag] = `the ${tag} tag cannot be read: ${message}`;
      return null;
    });
  const [safeTag, finalizedTag] = await Promise.all([read('safe'), read('finalized')]);
  return { safeTag, finalizedTag, tagFailure: failures.finalized ?? failures.safe ?? null };
}

async function blockAtDepth(chain: SettlementChain, depth: number): Promise<SettlementBlock | null> {
  const highest = ((await chain.block('latest'))?.height ?? -1) - depth;
  for (let height = highest; height >= Math.max(0, highest - MAX_EMPTY_HEIGHTS); height--) {
    const block = await chain.block(height);
    if (block) return block;
  }
  return null;
}

function requireChain(found: number, configured: number | null, known: number | undefined): void {
  if (configured !== null && found !== configured)
    throw new Error(`the RPC serves chain ${found}, and settlement.chainId is ${configured}`);
  if (configured === null && known !== undefined && found !== known) {
    throw new Error(
      `the RPC serves chain ${found}, and this chain settles on ${known}; to move, set settlement.chainId to ${found}`,
    );
  }
}

/** The posts as they stand now, and the oldest that a reorganisation took from its block. */
async function locatePosts(
  known: readonly Post[],
  { nonce: nextNonce }: Outlook,
  chain: SettlementChain,
): Promise<{ posts: Post[]; events: SettlerEvent[]; lost: Post | null }> {
  const posts = [...known];
  const events: SettlerEvent[] = [];
  let lost: Post | null = null;
  for (const [at, post] of [...known.entries()].reverse()) {
    const { nonce, inclusion: before } = post;
    const block = before && (await chain.block(before.height));
    // Its block vouches for the blocks of all earlier posts.
    if (before && block?.hash === before.blockHash) break;
    const found = nonce < nextNonce ? await findInclusion(post, chain) : null;
    // A node that lacks the block may only be behind.
    if (before && !block && !found) continue;
    if (found && found.inclusion.blockHash === before?.blockHash) continue;
    if (before) {
      events.push(PostDropped.make({ nonce }));
      lost = post;
    }
    const { inclusion = null, failed = false } = found ?? {};
    if (inclusion) events.push((failed ? PostFailed : PostIncluded).make({ nonce, inclusion }));
    posts[at] = { ...post, inclusion, failed };
  }
  return { posts, events, lost };
}

/** A receipt alone is not believed: nodes keep those of blocks that are no longer on the chain. */
async function findInclusion(
  post: Post,
  chain: SettlementChain,
): Promise<{ inclusion: Inclusion; failed: boolean } | null> {
  for (const txHash of [post.attempt.hash, ...post.replaced]) {
    const receipt = await chain.receipt(txHash);
    const block = receipt && (await chain.block(receipt.height));
    if (!receipt || block?.hash !== receipt.blockHash) continue;
    if (!block.txHashes.includes(txHash))
      throw new Error(`the RPC has a receipt for ${txHash} in block ${block.height}, which does not hold it`);
    return {
      inclusion: { txHash, height: block.height, blockHash: block.hash },
      failed: !wasTaken(post, receipt),
    };
  }
  return null;
}

/** A call of an address with no code succeeds too, so only the contract's own log shows that it took the post. */
function wasTaken(post: Post, { posted }: SettlementReceipt): boolean {
  const call = callOf(post);
  if (!call) return true;
  return posted.some(
    ({ contract, size, root }) =>
      contract === call.contract && size === sizeWith(post.block) && root === call.root,
  );
}

/** The newest post at or below a tag, unless it settles nothing beyond `reached`. */
async function newestUnder(
  tag: SettlementBlock | null,
  posts: readonly Post[],
  reached: SettledBlock | null,
  tip: SettlementBlock,
  chain: SettlementChain,
): Promise<Post | undefined> {
  if (!tag || tag.height > tip.height) return undefined;
  const post = posts.findLast(({ inclusion }) => inclusion && inclusion.height <= tag.height);
  if (!post?.inclusion || (reached && post.block.number <= reached.number)) return undefined;
  if ((await chain.block(tag.height))?.hash !== tag.hash)
    throw new Error(`the RPC calls ${tag.hash} safe or finalized, and has another block ${tag.height}`);
  return (await chain.block(post.inclusion.height))?.hash === post.inclusion.blockHash ? post : undefined;
}
