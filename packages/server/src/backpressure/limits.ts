// The server's bounds that no config changes. docs/http.md lists them.
const KiB = 1024;
const MiB = 1024 * KiB;

export const MAX_CONNECTIONS = 50_000;
export const MAX_HEADER_BYTES = 16 * KiB;
export const HEADERS_TIMEOUT_MS = 10_000;
/** Above the idle timeout of common proxies, so that they are the ones to close. */
export const IDLE_CONNECTION_MS = 72_000;

/** An upload has this long, and then more time for each byte that has arrived. */
export const UPLOAD_GRACE_MS = 5000;
export const MIN_UPLOAD_BYTES_PER_MS = (128 * KiB) / 1000;
/** How long a refused upload is read and dropped, so that its sender gets to read the refusal. */
export const LINGER_MS = 5000;

/** For a JSON body that holds no transactions. */
export const MAX_COMMAND_BYTES = 1 * MiB;
export const MAX_JSON_DEPTH = 32;

/** While a bulk request is inflated or parsed, it takes a few times the room that is counted for it. */
export const CONCURRENT_DECODES = 2;
export const MAX_UNQUEUED_DECODE_BYTES = 64 * KiB;

/** Submits that have been read, and wait to be decoded or for their chain's turn. */
export const MAX_QUEUED_SUBMITS = 20_000;

export const MAX_PIPES = 256;
export const PIPE_IDLE_MS = 5000;
/** A pipe ends rather than add an answer to more than this. */
export const MAX_UNREAD_PIPE_BYTES = 64 * KiB;

/** How long a write waits for a leader that is about to take over. */
export const LEADER_WAIT_MS = 1000;
/** Each holds a connection to the leader. */
export const MAX_FORWARDED_WRITES = 10_000;
/** What the streams on its way buffer of a body that waits or is forwarded. */
export const UNREAD_BODY_BYTES = 256 * KiB;
export const MAX_FORWARDED_ANSWER_BYTES = 8 * MiB;
/** How long a leader may be silent, beyond what the request asks it to wait for. */
export const FORWARD_SILENCE_MS = 10_000;
/** How long a leader that has been replaced may still take to answer. */
export const FORWARD_GRACE_MS = 500;

export const MAX_WAITING_TXS = 1_000_000;
/** They have room of their own, so that future nonces cannot crowd out those who wait for a status. */
export const MAX_HELD_REQUESTS = 10_000;

export const CONCURRENT_READS = 4;
/** Single receipts have a line of their own, so that they never wait behind pages. */
export const CONCURRENT_RECEIPT_READS = 8;
export const MAX_QUEUED_READS = 1000;
/** An answer above this size counts toward `MAX_UNSENT_BYTES` until its client has taken it. */
export const LARGE_ANSWER_BYTES = 64 * KiB;
export const MAX_UNSENT_BYTES = 64 * MiB;
/** A bulk wait with more receipts than this is answered in pieces. */
export const MAX_RECEIPT_BYTES_AT_ONCE = 4 * MiB;
export const STALLED_ANSWER_MS = 15_000;

/** What a subscriber that does not read holds, unless one transaction is larger. */
export const STREAM_CHUNK_BYTES = 64 * KiB;
export const STREAM_READ_BYTES = 1 * MiB;
export const STREAM_CACHE_BYTES = 16 * MiB;
export const KEEP_ALIVE_MS = 10_000;

/** How long a closing node lets answers and the tails of streams go out. */
export const CLOSE_GRACE_MS = 2000;
/**
 * A closing node gives up its port after a `lull` in new connections, or else after `awaitLull`. It ends a connection
 * that has been `idle`, or `idleInTraffic` if requests still come. It then reads from it for `linger`, since unread
 * bytes would make the close a reset.
 */
export const CLOSING_MS = { lull: 50, awaitLull: 1000, idle: 100, idleInTraffic: 1000, linger: 250 };
export const RETRY_AFTER_SECONDS = 1;
