const MIB = 1024 * 1024;

/** One transaction's writes, logs, consumed messages and output, as they are stored. */
export const MAX_TX_EFFECT_BYTES = MIB;
/** The writes of `genesis` or `migrate`, which go into one commit. */
export const MAX_SETUP_WRITE_BYTES = 64 * MIB;
/** What `prepare` returns for one body, as it is serialized. */
export const MAX_PREPARED_BYTES = 8 * MIB;
/** Many timers are read at once, so each is small. */
export const MAX_TIMER_DATA_BYTES = 64 * 1024;
export const MAX_QUERY_RESULT_BYTES = 4 * MIB;
export const MAX_SENDER_CHARS = 256;
export const MAX_KEY_BYTES = 1024;
/** Leaves room below the protocol's limit for the receipt or diff around a value. */
export const MAX_VALUE_DEPTH = 200;
export const MAX_REASON_CHARS = 1000;
export const MAX_LIST_LIMIT = 10_000;
/** A result's line: its effects, an escaped reason and the receipt's fixed fields. */
export const MAX_RESULT_BYTES = MAX_TX_EFFECT_BYTES + 8 * MAX_REASON_CHARS;

/** The default, which holds a million keys and values of about 20 characters each. */
export const STATE_CACHE_BYTES = 192 * MIB;

/** A run of slow transactions ends early, so that their receipts show and their block closes on time. */
export const RUN_MS = 50;
export const LOAD_TIMEOUT_MS = 30_000;
export const SETUP_TIMEOUT_MS = 60_000;

/** How far a process may grow during one call into the app, or while it has no call. Buffers count too. */
export const MAX_CALL_GROWTH_BYTES = 512 * MIB;

/** How far a process may grow in its life. Only a slow leak gets here. The cache's garbage needs room as well. */
export const maxLifeGrowthBytes = (cacheBytes: number): number => 2 * cacheBytes + 768 * MIB;

/** V8's own limit, which is set so high that the guard nearly always acts first. */
export const heapMib = (cacheBytes: number): number => Math.ceil(maxLifeGrowthBytes(cacheBytes) / MIB) + 1024;
