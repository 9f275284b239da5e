/** What an EVM node gets wrong now and then, with the probability of each at a call that it fits. */
export const WRONG_ANSWERS = {
  'RPC over its limit': 0.01,
  'RPC fails a tag': 0.02,
  'RPC overstates its latest block': 0.05,
  'RPC gives an uncle': 0.04,
  'RPC calls a block a null round': 0.02,
  'RPC leaves out a transaction': 0.05,
  'RPC leaves out a log': 0.25,
  'RPC empties a receipt': 0.05,
  'RPC repeats a transaction': 0.03,
  'RPC adds a transaction': 0.03,
  'RPC reorders logs': 0.03,
  'RPC marks logs removed': 0.03,
  "RPC gives another block's logs": 0.03,
} as const;

/** What a chain or its node always does, and Ethereum does not. A seed gives each followed chain some of them. */
export const QUIRKS = [
  'quirk: null rounds',
  'quirk: older timestamps',
  'quirk: no tags',
  'quirk: extra bloom bits',
  'quirk: empty bloom filters',
  'quirk: receipts number logs from 0',
  'quirk: no eth_getBlockReceipts',
  'quirk: no eth_getBlockByHash',
  'quirk: no index of transactions',
] as const;
export type Quirk = (typeof QUIRKS)[number];

/** The same, of a chain that takes posts. */
export const SETTLEMENT_QUIRKS = ['quirk: pool demands a tip', 'quirk: null rounds among posts'] as const;
export type SettlementQuirk = (typeof SETTLEMENT_QUIRKS)[number];
