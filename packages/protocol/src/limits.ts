/** The most that one submit request may hold. */
export const MAX_REQUEST_BYTES = 16 * 1024 * 1024;
export const MAX_REQUEST_TXS = 10_000;

/** The highest `maxTxBytes` that a chain can be given. */
export const MAX_TX_BYTES = 1024 * 1024;

export const DEFAULT_WAIT_MS = 30_000;
export const MAX_WAIT_MS = 24 * 60 * 60 * 1000;

/** A node in a cluster says in this header how far its journal is, and takes that back as this query parameter. */
export const OFFSET_HEADER = 'pawl-offset';
export const MIN_OFFSET = 'minOffset';
/** A member that forwards writes says with this header that its URL may lead to another member next time. */
export const BALANCED_HEADER = 'pawl-balanced';
