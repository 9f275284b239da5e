// Every route of a node. The server's router, its access checks, OpenAPI and the client are all made from this table.
import { PIPE_TYPE } from './pipe';
import { PLACEMENT_TYPE } from './placement';
import {
  BYTES_TYPE,
  EVENT_STREAM_TYPE,
  get,
  json,
  JSON_TYPE,
  NDJSON_TYPE,
  optional,
  post,
  required,
  TEXT_TYPE,
} from './route';
import type { JsonOf, RouteSpec, ValuesOf } from './route';

const CHAIN = '/v1/chains/{chain}';
const BLOCK_LOG = `${CHAIN}/block-log`;
const ADMIN = '/v1/admin/chains/{chain}';

const id = required('hash', 'SHA-256 of the body.');
const limit = optional(
  'limit',
  'The most items to return. A page may hold fewer, and says where the next one starts.',
);
const from = optional('count', 'Where to start; now, unless given. The header Last-Event-ID wins over it.');
const waiting = {
  wait: optional('level', 'Answer once this is reached.'),
  timeoutMs: optional('duration', 'After this long, 30000 unless given, answer 202 with the status so far.'),
};
const witnessed = optional(
  'flag',
  "Use the newest checkpoint that a quorum of the chain's witnesses has cosigned, with their cosignatures.",
);
const blockContents = {
  receipts: optional('flag', 'Add the receipts.'),
  diff: optional('flag', 'Add the state diff.'),
  config: optional('flag', "Add the app's name and version, and the block's limits."),
};

// The log of transactions and the block log each have these four.
const inclusion = {
  summary: 'An RFC 6962 inclusion proof.',
  parameters: {
    index: required('count', "The entry: a transaction's index, or in the block log a block's number."),
    size: required('count', 'The tree, up to the latest checkpoint.'),
  },
  answer: json('Proof'),
};
const consistency = {
  summary: 'An RFC 6962 consistency proof.',
  parameters: {
    from: required('count', 'The smaller size.'),
    to: required('count', 'The larger, up to the latest checkpoint.'),
  },
  answer: json('Proof'),
};
const checkpoint = {
  summary: 'The latest signed size and root.',
  parameters: { witnessed },
  answer: { [TEXT_TYPE]: 'A C2SP tlog-checkpoint.' },
};
const tile = {
  summary: 'A C2SP tile of the Merkle tree, or a bundle of its entries.',
  parameters: { tile: required('path', '{L}/{N}[.p/{W}] or entries/{N}[.p/{W}], such as 0/x001/234.p/8.') },
  answer: { [BYTES_TYPE]: 'Hashes of 32 bytes; in a bundle, each entry behind its 2-byte length.' },
};

/** Every GET takes it. */
export const MIN_OFFSET_PARAMETER = optional(
  'countOrLatest',
  'In a cluster: answer only from a journal that reaches this offset, or else with 503.',
);

/** By `operationId`. */
export const ROUTES = {
  submit: post(`${CHAIN}/txs`, 'submit', {
    summary: 'Sequence one transaction. The same bytes always get the same index.',
    parameters: waiting,
    body: { '*/*': 'The transaction, whatever its content type.' },
    answer: json('Submitted'),
  }),
  submitMany: post(`${CHAIN}/txs/bulk`, 'submit', {
    summary:
      'Sequence many transactions. Each has its own result. Without a mempool, the new ones get consecutive indexes. ' +
      'The body may have the Content-Encoding gzip.',
    parameters: waiting,
    body: {
      ...json('BulkRequest'),
      [NDJSON_TYPE]: 'A JSON value on each line. The bytes of each line are one transaction.',
      [BYTES_TYPE]: 'Frames: each a 4-byte big-endian length, then the bytes.',
    },
    answer: {
      ...json('BulkAnswer'),
      [PLACEMENT_TYPE]: 'The results in columns, if accepted and there is no wait.',
    },
  }),
  pipe: post(`${CHAIN}/txs/pipe`, 'submit', {
    summary: 'Send bulk requests one after another, within one long request. It ends at the first refusal.',
    body: { [PIPE_TYPE]: 'Frames, each holding the frames of one bulk request.' },
    answer: { [PIPE_TYPE]: 'A frame for each, holding its results in columns.' },
  }),
  findHeld: post(`${CHAIN}/txs/held`, 'submit', {
    summary:
      'What has become of transactions that were held: an index, `held` again, or `not_yet` if dropped.',
    body: json('HeldRequest'),
    answer: json('BulkAnswer'),
  }),

  getChain: get(CHAIN, 'read-or-submit', {
    summary: "A chain's identity and size.",
    answer: json('ChainInfo'),
  }),
  listTxs: get(`${CHAIN}/txs`, 'read', {
    summary: 'A page of transactions, cut by count and by bytes.',
    parameters: {
      from: optional('count', 'The first index, 0 unless given.'),
      limit,
      packed: optional('flag', 'Answer with the bodies alone, as frames.'),
    },
    answer: {
      ...json('TxPage'),
      [BYTES_TYPE]: 'With `packed`: each body behind its 4-byte big-endian length.',
    },
    large: true,
  }),
  getTx: get(`${CHAIN}/txs/{id}`, 'read-or-submit', {
    summary: 'How far a transaction has come.',
    parameters: { id, ...waiting },
    answer: json('TxState'),
  }),
  getTxProof: get(`${CHAIN}/txs/{id}/proof`, 'read', {
    summary: 'A proof of inclusion that can be verified offline.',
    parameters: { id, witnessed },
    answer: { [TEXT_TYPE]: 'A C2SP tlog-proof.' },
  }),
  listBatches: get(`${CHAIN}/batches`, 'read', {
    summary: 'A page of signed batches.',
    parameters: { from: optional('count', 'The first number, 0 unless given.'), limit },
    answer: json('BatchPage'),
    large: true,
  }),
  getBatch: get(`${CHAIN}/batches/{number}`, 'read', {
    summary: 'A signed batch.',
    parameters: { number: required('countOrLatest', 'Which batch.') },
    answer: json('Batch'),
  }),
  getIndex: get(`${CHAIN}/index`, 'read', {
    summary: 'The first index that was signed at or after a time.',
    parameters: {
      time: required('text', 'Unix milliseconds, an ISO 8601 time with its zone, or a date in UTC.'),
    },
    answer: json('TimeIndex'),
  }),
  getInclusionProof: get(`${CHAIN}/proofs/inclusion`, 'read', inclusion),
  getConsistencyProof: get(`${CHAIN}/proofs/consistency`, 'read-checkpoints', consistency),
  getCheckpoint: get(`${CHAIN}/checkpoint`, 'read-checkpoints', checkpoint),
  getTile: get(`${CHAIN}/tile/{tile*}`, 'read', tile),

  getBlockLogInclusionProof: get(`${BLOCK_LOG}/proofs/inclusion`, 'read', inclusion),
  getBlockLogConsistencyProof: get(`${BLOCK_LOG}/proofs/consistency`, 'read-checkpoints', consistency),
  getBlockLogCheckpoint: get(`${BLOCK_LOG}/checkpoint`, 'read-checkpoints', checkpoint),
  getBlockLogTile: get(`${BLOCK_LOG}/tile/{tile*}`, 'read', tile),
  getStateProof: get(`${CHAIN}/proofs/state`, 'read', {
    summary: "A proof of a key's value, or of its absence, at the newest state root.",
    parameters: { key: required('text', 'Percent-encoded.') },
    answer: json('StateProof'),
    large: true,
  }),
  getReceiptProof: get(`${CHAIN}/txs/{id}/receipt-proof`, 'read', {
    summary: "A proof of a transaction's receipt, that can be verified offline.",
    parameters: { id, witnessed },
    answer: json('ReceiptProof'),
    large: true,
  }),

  listBlocks: get(`${CHAIN}/blocks`, 'read', {
    summary: 'A page of sealed blocks, cut by count and by bytes.',
    parameters: { from: optional('count', 'The first number, 0 unless given.'), limit, ...blockContents },
    answer: json('BlockPage'),
    large: true,
  }),
  getBlock: get(`${CHAIN}/blocks/{number}`, 'read', {
    summary: 'A sealed block, or the pending one, which has no hashes yet.',
    parameters: { number: required('blockNumber', 'Which block.'), ...blockContents },
    answer: json('Block'),
    large: true,
  }),
  listState: get(`${CHAIN}/state`, 'read', {
    summary: "A page of the app's state, by the keys' UTF-8 bytes.",
    parameters: {
      prefix: optional('text', 'Only keys that begin with this.'),
      after: optional('text', 'Only keys past this one: the `next` of the page before.'),
      limit,
      reverse: optional('flag', 'From the last key to the first.'),
    },
    answer: json('StatePage'),
    large: true,
  }),
  getState: get(`${CHAIN}/state/{key*}`, 'read', {
    summary: "One value of the app's state.",
    parameters: { key: required('text', 'Percent-encoded; a slash may stand as it is.') },
    answer: json('StateValue'),
    large: true,
  }),
  query: get(`${CHAIN}/query/{name}`, 'read', {
    summary: "Run one of the app's queries on one durable state.",
    parameters: {
      name: required('text', "A key of the app's `queries`."),
      args: optional('text', 'Its argument as JSON, `{}` unless given.'),
    },
    answer: json('QueryAnswer'),
  }),
  listLogs: get(`${CHAIN}/logs`, 'read', {
    summary: 'The logs of a range of blocks.',
    parameters: {
      from: optional('text', 'The first block, or the `next` of the page before.'),
      to: optional('count', 'The first block that is left out.'),
      address: optional('text', 'Only logs of this contract, on a followed chain.'),
      topic: optional('text', 'Only logs with this topic.'),
      limit,
    },
    answer: json('LogPage'),
    large: true,
  }),
  getHeads: get(`${CHAIN}/heads`, 'read', {
    summary: 'The six heads, and what holds a cross head back.',
    answer: json('Heads'),
  }),

  streamTxs: get(`${CHAIN}/stream/txs`, 'read', {
    summary: 'Transactions and the batches that sign them, from history into live.',
    parameters: {
      from,
      packed: optional('flag', 'After the first transaction, send only bodies, as `packed` events.'),
    },
    answer: {
      [EVENT_STREAM_TYPE]: '`txs` events, each an array with the next index as its id, and `batch` events.',
    },
  }),
  streamBlocks: get(`${CHAIN}/stream/blocks`, 'read', {
    summary: 'Sealed blocks, from history into live.',
    parameters: { from, ...blockContents },
    answer: { [EVENT_STREAM_TYPE]: '`block` events, each with the next number as its id.' },
  }),
  streamReceipts: get(`${CHAIN}/stream/receipts`, 'read', {
    summary: 'Receipts as soon as they are executed, from history into live.',
    parameters: { from, topic: optional('text', 'Only receipts that have a log with this topic.') },
    answer: {
      [EVENT_STREAM_TYPE]:
        '`receipt` events, and `skipped` events after transactions that gave none. Each has the next index as its id.',
    },
  }),
  streamHeads: get(`${CHAIN}/stream/heads`, 'read', {
    summary: 'The heads now, and whenever they change.',
    answer: { [EVENT_STREAM_TYPE]: '`heads` events.' },
  }),

  listChains: get('/v1/chains', 'public', {
    summary: 'The chains that the caller may see.',
    answer: json('ChainList'),
  }),
  getStatus: get('/v1/status', 'public', {
    summary: "Watermarks, chains and heads, and each actor's state, mailbox, lag and restarts.",
    answer: json('NodeStatus'),
  }),
  checkHealth: get('/healthz', 'public', { summary: 'Whether the process answers.', answer: json('Fine') }),
  checkReadiness: get('/readyz', 'public', {
    summary:
      '503 while the node starts or stops, is out of touch with its cluster, or an actor keeps failing.',
    parameters: { role: optional('role', 'With `leader`, also 503 on a node that takes no writes.') },
    answer: json('Fine'),
  }),
  getMetrics: get('/metrics', 'public', {
    summary: 'Metrics for Prometheus.',
    answer: { 'text/plain; version=0.0.4; charset=utf-8': 'The text exposition format.' },
  }),
  getOpenApi: get('/openapi.json', 'public', { summary: 'This document.', answer: json('Document') }),
  rpc: post('/rpc', 'public', {
    summary: "op-supervisor's methods for the followed chains. A guarded chain needs its read token.",
    body: { [JSON_TYPE]: 'A JSON-RPC 2.0 request, or a batch of them' },
    answer: { [JSON_TYPE]: 'A JSON-RPC 2.0 response, or a batch of them' },
  }),

  addCheckpoint: post('/witness/add-checkpoint', 'public', {
    summary: 'Ask this node, as a C2SP witness, to cosign a checkpoint. Its refusals are plain text.',
    body: { [TEXT_TYPE]: 'The old size, a consistency proof from it, an empty line, and the checkpoint.' },
    answer: { [TEXT_TYPE]: "The witness's signature line." },
  }),

  pause: post(`${ADMIN}/pause`, 'admin', {
    summary: 'Refuse new transactions until resumed, across restarts.',
    answer: json('ChainInfo'),
  }),
  resume: post(`${ADMIN}/resume`, 'admin', {
    summary: 'Take new transactions again.',
    answer: json('ChainInfo'),
  }),
  flush: post(`${ADMIN}/flush`, 'admin', {
    summary: 'Answer once all that was sequenced before is batched and sealed.',
    answer: json('ChainInfo'),
  }),
  settle: post(`${ADMIN}/settle`, 'admin', {
    summary:
      "Report blocks as safe or finalized under manual settlement, or confirm a cluster's change of settlement.",
    body: json('Settlement'),
    answer: json('Heads'),
  }),
  reload: post('/v1/admin/reload', 'admin', {
    summary:
      'Have this node read its config and the files that it names again. If it refuses them, nothing changes.',
    answer: json('Reloaded'),
    ownNode: true,
  }),
  transfer: post('/v1/admin/cluster/transfer', 'admin', {
    summary: "Hand a cluster's lead to another member, and answer once that member takes writes.",
    body: json('Transfer'),
    answer: json('Transferred'),
  }),
  backup: get('/v1/admin/backup', 'admin', {
    summary: 'Stream the journal and its archives as they are at one offset, without the key.',
    answer: { [BYTES_TYPE]: 'A backup, for `pawl restore`.' },
  }),

  // Only a member of a cluster has these, and OpenAPI leaves them out.
  peerBackup: get('/v1/cluster/backup', 'peer', {
    summary: 'A backup, for a node that has nothing.',
    answer: { [BYTES_TYPE]: 'As from /v1/admin/backup.' },
  }),
  peerEvents: get('/v1/cluster/events', 'peer', {
    summary: 'The next events, for a node that is behind the tail in etcd.',
    parameters: {
      after: required('count', 'The last offset that the caller has.'),
      digest: optional('flag', 'Follow the commit with the digest of the history up to `after`.'),
    },
    answer: { [BYTES_TYPE]: 'A commit.' },
  }),
};

export type RouteName = keyof typeof ROUTES;
export type ParametersOf<Name extends RouteName> = ValuesOf<
  ((typeof ROUTES)[Name] & { parameters?: unknown })['parameters']
>;
export type AnswerOf<Name extends RouteName> = JsonOf<(typeof ROUTES)[Name]['answer']>;

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

/** The path that calls a route. The values that it does not take are left for the query. */
export function targetOf<Name extends RouteName>(
  name: Name,
  values: ParametersOf<Name>,
  chain = '',
): { path: string; query: Query } {
  const { path: template, parameters }: RouteSpec = ROUTES[name];
  const query: Record<string, Query[string]> = { ...values };
  const path = template.replace(/\{(\w+)\*?\}/g, (_, part: string) => {
    const value = part === 'chain' ? chain : String(query[part]);
    query[part] = undefined;
    return parameters?.[part]?.kind === 'path' ? value : encodeURIComponent(value);
  });
  return { path, query };
}
