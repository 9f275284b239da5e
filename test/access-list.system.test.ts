// The call by which OP Stack clients check a transaction's messages.
import { keccak256 } from 'viem/utils';
import { eventually } from './support/eventually';
import { quantity } from './support/evm-wire';
import { word } from './support/fake-evm';
import { chainWith, follow, ORIGIN, TWO_LOGS } from './support/rpc-follower';

describe.each(['interop_checkAccessList', 'supervisor_checkAccessList'])('%s', (method) => {
  const [FUTURE, CONFLICT, UNKNOWN_CHAIN, BAD_PARAMS] = [-321401, -320600, -320501, -32602];
  const WEEK = 604_800;
  const digits = (number, bytes) => word(number).slice(-2 * bytes);

  /** The storage keys that declare a message. */
  function keysOf({ chainId, block, timestamp, logIndex, origin, payloadHash }) {
    const place = digits(block, 8) + digits(timestamp, 8) + digits(logIndex, 4);
    const idHash = keccak256(keccak256(origin + payloadHash.slice(2)) + digits(0, 12) + place);
    return [
      `0x01000000${digits(chainId, 8)}${place}`,
      `0x03${keccak256(idHash + digits(chainId, 32)).slice(4)}`,
    ];
  }

  async function supervisor(settings = {}) {
    const evm = chainWith(TWO_LOGS, TWO_LOGS, []);
    evm.tags = { safe: 1, finalized: 0 };
    const following = await follow(evm, null, settings);
    await eventually(async () => expect((await following.chain.heads()).crossUnsafe?.number).toBe(3));
    const message = (block) => ({
      chainId: 901,
      block,
      timestamp: evm.blocks[block].timestamp,
      logIndex: 1,
      origin: ORIGIN,
      payloadHash: keccak256(word(2)),
    });
    const now = evm.tip.timestamp;
    const check = (keys, level = 'cross-unsafe', descriptor = { timestamp: quantity(now) }) =>
      following.call(method, keys, level, descriptor);
    return { ...following, message, now, check };
  }

  test('takes the requests of op-geth and op-reth, and answers in the codes that they act on', async () => {
    // The OP Stack's own test vector, so that the keys below are the real thing.
    expect(
      keysOf({
        chainId: 0xd1d2d3d4d5d6d7d8n,
        block: 0xa1a2a3a4a5a6a7a8n,
        timestamp: 0xc1c2c3c4c5c6c7c8n,
        logIndex: 0xb1b2b3b4n,
        origin: '0xe0e1e2e3e4e5e6e7e8e9f0f1f2f3f4f5f6f7f8f9',
        payloadHash: '0x8017559a85b12c04b14a1a425d53486d1015f833714a09bd62f04152a7e2ae9b',
      }),
    ).toEqual([
      '0x01000000d1d2d3d4d5d6d7d8a1a2a3a4a5a6a7a8c1c2c3c4c5c6c7c8b1b2b3b4',
      '0x03749e87fd7789575de9906569deb05aaf220dc4cfab3d8abbfd34a2e1d7d357',
    ]);

    const { message, now, check, call } = await supervisor();
    const [lookup, checksum] = keysOf(message(1));
    const both = [lookup, checksum, ...keysOf(message(2))];
    const timestamp = quantity(now);
    for (const descriptor of [
      { chainID: '902', timestamp, timeout: '0x15180' },
      { chainID: '902', timestamp, timeout: '0x0' },
      { chainID: '0x386', timestamp },
      { chainID: 902, timestamp: now, timeout: null },
    ])
      expect(await check(both, 'cross-unsafe', descriptor)).toBeNull();
    expect([await check([]), await check(null), await call('admin_getFailsafeEnabled')]).toEqual([
      null,
      null,
      false,
    ]);
    expect([await check([lookup, checksum], 'safe'), await check(both, 'safe')]).toEqual([null, FUTURE]);

    const changed = (change) => check([lookup, checksum, ...keysOf({ ...message(2), ...change })]);
    for (const change of [
      { payloadHash: word(1) },
      { origin: word(1).slice(0, 42) },
      { logIndex: 2 },
      { timestamp: now },
    ])
      expect(await changed(change)).toBe(CONFLICT);
    expect(await changed({ block: 4, timestamp: now })).toBe(FUTURE);
    expect(await changed({ chainId: 5 })).toBe(UNKNOWN_CHAIN);
    expect(await check([lookup, `0x02${digits(1, 31)}`, checksum])).toBe(UNKNOWN_CHAIN);
    expect(await check([lookup, `0x02${digits(0, 31)}`, checksum])).toBeNull();

    const at = (age, timeout) =>
      check([lookup, checksum], 'unsafe', {
        timestamp: quantity(message(1).timestamp + age),
        timeout: quantity(timeout),
      });
    expect([await at(0, WEEK), await at(WEEK, 0)]).toEqual([null, null]);
    expect([await at(-1, 5), await at(WEEK + 1, 0), await at(1, WEEK)]).toEqual([
      CONFLICT,
      CONFLICT,
      CONFLICT,
    ]);

    for (const keys of [
      [lookup],
      [checksum],
      [lookup, lookup],
      [lookup, checksum, word(0)],
      [`0x0101${lookup.slice(6)}`, checksum],
    ])
      expect(await check(keys)).toBe(BAD_PARAMS);
    expect(await check(both, 'invalid')).toBe(BAD_PARAMS);
  });

  test('does not condemn a message whose source cannot be fetched just now', async () => {
    const { proxy, message, check } = await supervisor({ startBlock: 3 });
    proxy.answer = () => 503;
    expect(await check(keysOf(message(1)))).toBe(FUTURE);
    proxy.answer = null;
    await eventually(async () => expect(await check(keysOf(message(1)), 'finalized')).toBeNull());
  });
});
