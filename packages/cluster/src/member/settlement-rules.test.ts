import { parsePolicy, signerFromSeed, witnessKeyOf } from '@pawl/protocol';
import { kindOf, restraintOf, ruleOf } from './settlement-rules';

const local = (finalizeAfterMs) => ({ kind: 'local', finalizeAfterMs });
const evm = (chainId, confirmations = null) => ({ kind: 'evm', chainId, confirmations });
const inContract = (contract) => ({ ...evm(1), contract });
const [manual, outside] = [{ kind: 'manual' }, { kind: 'outside' }];
const quorum = (digest) => ({ kind: 'outside', quorum: digest });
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
  [evm(1), inContract('0xa'), 'goes on'],
  [inContract('0xa'), inContract('0xa'), 'goes on'],
  [inContract('0xa'), inContract('0xb'), 'is held'],
  [inContract('0xa'), evm(1), 'is held'],
  [outside, inContract('0xa'), 'goes on'],
  [outside, evm(1, 12), 'is held'],
  [evm(null), manual, 'is held'],
  [evm(null), local(5), 'is held'],
  [outside, manual, 'goes on'],
  [outside, evm(1), 'goes on'],
  [outside, evm(2), 'is held'],
  [outside, local(5), 'is held'],
  [local(5), quorum('a'), 'goes on'],
  [quorum('a'), quorum('a'), 'goes on'],
  [quorum('a'), quorum('b'), 'is held'],
  [quorum('a'), local(5), 'is held'],
  [quorum('a'), manual, 'is held'],
  [quorum('a'), evm(1), 'is held'],
  [manual, quorum('a'), 'is held'],
  [evm(1), quorum('a'), 'is held'],
])('from %j to %j, finality %s', (agreed, own, expected) => {
  const restraint = restraintOf('main', own, agreed, postedToChain1);
  const effect = restraint?.finalizeAfterMs === null ? 'is held' : 'is delayed';
  expect(restraint ? effect : 'goes on').toBe(expected);
});

test('with no rule in etcd, a member may not leave the contract that the journal names', () => {
  const postedToContract = { of: () => ({ account: { chainId: 1 }, contract: { address: '0xa' } }) };
  expect(restraintOf('main', inContract('0xa'), outside, postedToContract)).toBeNull();
  expect(restraintOf('main', evm(1), outside, postedToContract)?.reason).toBe(
    '"main" has no settlement.contract here, and its cluster settles it in the contract 0xa',
  );
});

test('a rule with no contract has only the keys that earlier releases write', () => {
  expect(ruleOf({ settlement: { ...evm(1), contract: null }, witnesses: null })).toStrictEqual(evm(1));
});

test("a quorum's rule follows its keys and threshold, and not the names, URLs or order in the policy", () => {
  const key = (n) => witnessKeyOf(`w${n}`, signerFromSeed(new Uint8Array(32).fill(n)).publicKey);
  const rule = (text) => ruleOf({ settlement: { kind: 'quorum' }, witnesses: { policy: parsePolicy(text) } });
  const both = rule(`witness a ${key(1)}\nwitness b ${key(2)}\ngroup g all a b\nquorum g`);
  expect(rule(`witness y ${key(2)} http://y\nwitness x ${key(1)}\ngroup h 2 y x\nquorum h`)).toEqual(both);
  expect(rule(`witness a ${key(1)}\nwitness b ${key(2)}\ngroup g any a b\nquorum g`)).not.toEqual(both);
  expect([both.kind, kindOf(both)]).toEqual(['outside', 'quorum']);
});
