import { PostIncluded, PostSigned } from './events';
import { settler } from './model';

test('a state from before contracts becomes what a replay of its events gives', () => {
  const block = { number: 1, hash: '0'.repeat(64), end: 1 };
  const attempt = { hash: '0x01', raw: '0x02', maxFee: '3', tip: '1', time: 5, height: 4 };
  const inclusion = { txHash: '0x01', height: 6, blockHash: '0x06' };
  const post = { nonce: 0, block, checkpoint: 'signed', attempt };
  const stored = {
    safe: null,
    finalized: null,
    deadlines: [],
    account: null,
    posts: [{ ...post, replaced: [], inclusion }],
    finalNonces: 0,
    lastPostTime: 5,
  };
  const events = [PostSigned.make(post), PostIncluded.make({ nonce: 0, inclusion })];
  expect(settler.migrations[0](stored as never)).toStrictEqual(
    events.reduce(settler.evolve, settler.initial),
  );
});
