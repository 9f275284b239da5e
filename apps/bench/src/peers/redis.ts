import { Redis } from 'ioredis';
import type { Caller, Target } from '../load';
import { awaitOutput, end, freePort, makeDirectory, removeDirectory, start, usageOf } from '../processes';

/** De-duplicates, numbers, chains and stores, with a fixed handful of commands however many bodies come. */
const SEQUENCE = `
local ids = {}
for i = 1, #ARGV do ids[i] = redis.sha1hex(ARGV[i]) end
local known = redis.call('HMGET', 'ids', unpack(ids))
local size = redis.call('LLEN', 'txs')
local chain = redis.call('GET', 'chain') or ''
local indexes, placed, pairs, bodies = {}, {}, {}, {}
for i, id in ipairs(ids) do
  local index = tonumber(known[i]) or placed[id]
  if not index then
    index, size = size, size + 1
    placed[id] = index
    chain = redis.sha1hex(chain .. id)
    pairs[#pairs + 1] = id
    pairs[#pairs + 1] = index
    bodies[#bodies + 1] = ARGV[i]
  end
  indexes[i] = index
end
if #bodies > 0 then
  redis.call('HSET', 'ids', unpack(pairs))
  redis.call('RPUSH', 'txs', unpack(bodies))
  redis.call('SET', 'chain', chain)
end
return indexes`;

export async function startRedis(): Promise<Target> {
  const [directory, port] = [makeDirectory(), await freePort()];
  // No snapshots and no rewriting of the log, which only grows here: both would only slow it.
  const settings = {
    bind: '127.0.0.1',
    port,
    dir: directory,
    appendonly: 'yes',
    appendfsync: 'always',
    save: '',
    'auto-aof-rewrite-percentage': 0,
  };
  const child = start(
    'redis-server',
    Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]),
  );
  await awaitOutput(child, /Ready to accept connections/);
  const admin = new Redis(port, '127.0.0.1');
  const script = String(await admin.script('LOAD', SEQUENCE));
  const connections: Redis[] = [];

  function connectCaller(enableAutoPipelining: boolean): Caller {
    const redis = new Redis(port, '127.0.0.1', { enableAutoPipelining });
    connections.push(redis);
    return (bodies) => redis.evalsha(script, 0, ...bodies);
  }

  return {
    async callers({ callers, txsPerCall }) {
      // Many small callers share a pipelined connection, as they share Pawl's client.
      const shared = txsPerCall === 1 && callers > 1 ? connectCaller(true) : null;
      return Array.from({ length: callers }, () => shared ?? connectCaller(false));
    },
    catchUp: async () => undefined,
    async verify(count) {
      const size = await admin.llen('txs');
      if (size !== count) throw new Error(`Redis holds ${size} transactions, not ${count}`);
    },
    usage: () => usageOf(child),
    async stop() {
      for (const redis of [admin, ...connections]) redis.disconnect();
      await end(child, 'SIGKILL');
      removeDirectory(directory);
    },
  };
}
