import { restraintOf } from './settlement-rules';

const local = (finalizeAfterMs) => ({ kind: 'local', finalizeAfterMs });
const evm = (chainId, confirmations = null) => ({ kind: 'evm', chainId, confirmations });
const [manual, outside] = [{ kind: 'manual' }, { kind: 'outside' }];
const postedToChain1 = { of: () => ({ account: { chainId: 1 } }) };

test.each([
  [local(5), local(5), 'goes on'],
  [local(5), local(6), 'goes on'],
  [local(5), local(4), 'is delayed'],
  [local(5), manual, 'goes on'],
  [local(5), evm(2), 'goes on'],
  [manual, manual, 'goes on'],
  [manual, local(5), 'is held'],
  [manual, evm(null), 'is held'],
  [evm(null), evm(1), 'goes on'],
  [evm(1), evm(null), 'goes on'],
  [evm(2), evm(2), 'goes on'],
  [evm(null), evm(2), 'is held'],
  [evm(2), evm(1), 'is held'],
  [evm(1), evm(1, 12), 'is held'],
  [evm(1, 12), evm(1, 11), 'is held'],
  [evm(1, 12), evm(1, 12), 'goes on'],
  [evm(1, 12), evm(1), 'goes on'],
  [outside, evm(1, 12), 'is held'],
  [evm(null), manual, 'is held'],
  [evm(null), local(5), 'is held'],
  [outside, manual, 'goes on'],
  [outside, evm(1), 'goes on'],
  [outside, evm(2), 'is held'],
  [outside, local(5), 'is held'],
])('from %j to %j, finality %s', (agreed, own, expected) => {
  const restraint = restraintOf('main', own, agreed, postedToChain1);
  const effect = restraint?.finalizeAfterMs === null ? 'is held' : 'is delayed';
  expect(restraint ? effect : 'goes on').toBe(expected);
});
