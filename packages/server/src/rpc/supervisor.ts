// The methods of op-supervisor and op-interop-filter, under their names and in their shapes.
// The rules for messages are at https://specs.optimism.io/interop/messaging.html
import * as Schema from '@effect/schema/Schema';
import { SAFETIES, type Safety, type Verdict } from '@pawl/node';
import { PawlError, type Head } from '@pawl/protocol';
import type { Call } from '../http/call';
import { parseAccessList } from './access-list';
import { CODES as STANDARD_CODES, method, RpcError, type Methods } from './json-rpc';

const CODES = { future: -321401, conflict: -320600, invalid: -320600, unknownChain: -320501 };

function matching(pattern: RegExp, expected: string): Schema.Schema<string> {
  const checked = Schema.String.pipe(Schema.pattern(pattern)).annotations({
    message: () => ({ message: `must be ${expected}`, override: true }),
  });
  return Schema.transform(checked, Schema.String, {
    decode: (text) => text.toLowerCase(),
    encode: (text) => text,
  });
}

const Hash = matching(/^0x[0-9a-f]{64}$/i, '0x and 64 hex digits');
/** One too large to be exact still exceeds every real number, as in a message's claim. */
const Quantity = Schema.transform(matching(/^0x[0-9a-f]{1,64}$/i, 'a number in 0x hex'), Schema.Number, {
  decode: (text) => Number(BigInt(text)),
  encode: (number) => `0x${number.toString(16)}`,
});
/** Some clients write a chain id in hex, and others in decimal. */
const ChainId = Schema.transform(
  matching(/^(0x[0-9a-f]{1,64}|\d{1,78})$/i, 'a chain id in a string, in 0x hex or decimal'),
  Schema.Number,
  { decode: (text) => Number(BigInt(text)), encode: String },
);
const Identifier = Schema.Struct({
  origin: matching(/^0x[0-9a-f]{40}$/i, '0x and 40 hex digits'),
  blockNumber: Quantity,
  logIndex: Quantity,
  timestamp: Quantity,
  chainID: ChainId,
});
const Message = Schema.Struct({ identifier: Identifier, payloadHash: Hash });

const PlainNumber = Schema.Number.pipe(Schema.int(), Schema.nonNegative());
/** Its `chainID` names the executing chain, on which no rule for messages depends. */
const ExecutingDescriptor = Schema.Struct({
  timestamp: Schema.Union(Quantity, PlainNumber),
  timeout: Schema.optional(Schema.NullOr(Schema.Union(Quantity, PlainNumber))),
});

/** op-reth drops a transaction for good on nearly any code but `future`, so that one also stands for "cannot tell". */
const checkAccessList = method(
  // Go writes an empty list as null.
  Schema.Tuple(Schema.NullOr(Schema.Array(Hash)), Schema.Literal(...SAFETIES), ExecutingDescriptor),
  async (call, [keys, least, { timestamp, timeout }]) => {
    const accesses = parseAccessList(keys ?? []);
    if (typeof accesses === 'string') throw new RpcError(STANDARD_CODES.params, `params.0: ${accesses}`);
    for (const [i, access] of accesses.entries()) {
      call.signal.throwIfAborted();
      const chain = chainOf(call, access.chainId);
      requireLevel(await call.node.supervisor.checkAccess(chain, access, timestamp, timeout ?? 0), least, i);
    }
    return null;
  },
  CODES.future,
);

const ZERO_HASH = `0x${'0'.repeat(64)}`;
/** Pawl derives nothing from an L1, and op-supervisor says so with zeros. */
const NO_L1 = { hash: ZERO_HASH, number: 0, parentHash: ZERO_HASH, timestamp: 0 };

export const SUPERVISOR_METHODS: Methods = new Map(
  Object.entries({
    interop_checkAccessList: checkAccessList,
    supervisor_checkAccessList: checkAccessList,
    // Clients of those two poll this. Pawl has no failsafe: a message that is not valid holds only its own chain.
    admin_getFailsafeEnabled: method(Schema.Tuple(), async () => false),

    supervisor_checkMessage: method(Schema.Tuple(Identifier, Hash), async (call, [identifier, payloadHash]) =>
      levelOf(await checkMessage(call, { identifier, payloadHash })),
    ),

    supervisor_checkMessages: method(
      Schema.Tuple(Schema.Array(Message), Schema.Literal(...SAFETIES)),
      async (call, [messages, least]) => {
        for (const [i, message] of messages.entries())
          requireLevel(await checkMessage(call, message), least, i);
        return null;
      },
    ),

    supervisor_checkBlock: method(
      Schema.Tuple(ChainId, Hash, Quantity),
      async (call, [chainId, hash, number]) =>
        levelOf(await call.node.supervisor.checkBlock(chainOf(call, chainId), number, hash)),
    ),

    supervisor_localUnsafe: method(Schema.Tuple(ChainId), (call, [chainId]) =>
      headOf(call, chainId, 'unsafe'),
    ),
    supervisor_finalized: method(Schema.Tuple(ChainId), (call, [chainId]) =>
      headOf(call, chainId, 'finalized'),
    ),
    supervisor_syncStatus: method(Schema.Tuple(), syncStatus),
  }),
);

function chainOf(call: Call, chainId: number): string {
  const [name] =
    Object.entries(call.node.config.follow).find(([, follow]) => follow.chainId === chainId) ?? [];
  if (name === undefined) throw new RpcError(CODES.unknownChain, `chain ${chainId} is not followed`);
  if (!call.may('read', name))
    throw new PawlError('unauthorized', `send the read token of chain ${chainId} as "Authorization: Bearer"`);
  return name;
}

function checkMessage(call: Call, { identifier, payloadHash }: typeof Message.Type): Promise<Verdict> {
  call.signal.throwIfAborted();
  const { origin, blockNumber: block, logIndex, timestamp, chainID: chainId } = identifier;
  return call.node.supervisor.checkMessage(chainOf(call, chainId), {
    origin,
    block,
    logIndex,
    timestamp,
    chainId,
    payloadHash,
  });
}

function requireLevel(verdict: Verdict, least: Safety, place: number): void {
  if (verdict.kind !== 'valid')
    throw new RpcError(CODES[verdict.kind], `message ${place}: ${verdict.detail}`);
  if (!verdict.levels.includes(least))
    throw new RpcError(CODES.future, `message ${place}: it is not ${least} yet`);
}

function levelOf(verdict: Verdict): string | undefined {
  if (verdict.kind === 'valid') return verdict.levels.at(-1);
  if (verdict.kind === 'invalid') return 'invalid';
  throw new RpcError(CODES[verdict.kind], verdict.detail);
}

async function headOf(call: Call, chainId: number, safety: Safety): Promise<object> {
  const [heads] = (await call.node.supervisor.heads([chainOf(call, chainId)])).values();
  if (!heads) throw new RpcError(CODES.future, `chain ${chainId} has not been reached yet`);
  return blockId(heads[safety]);
}

async function syncStatus(call: Call): Promise<object> {
  const { node } = call;
  const visible = Object.keys(node.config.follow).filter((name) => call.may('read', name));
  const found = [...(await node.supervisor.heads(visible))];
  const earliest = (safety: Safety): number =>
    found.length > 0 ? Math.min(...found.map(([, heads]) => heads[safety].timestamp)) : 0;
  const chains = found.map(([name, heads]): [string, object] => [
    String(node.config.follow[name]?.chainId),
    {
      localUnsafe: {
        ...blockId(heads.unsafe),
        parentHash: heads.unsafe.parent,
        timestamp: heads.unsafe.timestamp,
      },
      crossUnsafe: blockId(heads['cross-unsafe']),
      localSafe: blockId(heads['local-safe']),
      safe: blockId(heads.safe),
      finalized: blockId(heads.finalized),
    },
  ]);
  return {
    minSyncedL1: NO_L1,
    safeTimestamp: earliest('safe'),
    finalizedTimestamp: earliest('finalized'),
    chains: Object.fromEntries(chains),
  };
}

function blockId({ hash, number }: Head): Head {
  return { hash, number };
}
