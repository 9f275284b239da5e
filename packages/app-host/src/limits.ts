const MIB = 1024 * 1024;

/** One transaction's writes, logs, consumed messages and output, as they are stored. */
export const MAX_TX_EFFECT_BYTES = MIB;
/** The writes of `genesis` or `migrate`, which go into one commit. */
export const MAX_SETUP_WRITE_BYTES = 64 * MIB;
export const MAX_KEY_BYTES = 1024;
/** Leaves room below the protocol's limit for the receipt or diff around a value. */
export const MAX_VALUE_DEPTH = 200;
export const MAX_REASON_CHARS = 1000;
export const MAX_LIST_LIMIT = 10_000;
/** A result's line: its effects, an escaped reason and the receipt's fixed fields. */
export const MAX_RESULT_BYTES = MAX_TX_EFFECT_BYTES + 8 * MAX_REASON_CHARS;

/** Holds a million keys and values of about 20 characters each. */
export const STATE_CACHE_BYTES = 192 * MIB;

/** A run of slow transactions ends early, so that their receipts show and their block closes on time. */
export const RUN_MS = 50;
export const LOAD_TIMEOUT_MS = 30_000;
export const SETUP_TIMEOUT_MS = 60_000;

/**
 * How far the process may grow during one call into the app. A worker's own heap limit cannot be the guard:
 * it does not count buffers, and V8 aborts the whole process when one large allocation crosses it.
 */
export const MAX_CALL_GROWTH_BYTES = 512 * MIB;
/** Far above that, so that only a slow leak gets here. */
export const WORKER_HEAP_MIB = 2000;
