export { startNode } from './start-node';
export type { HttpOptions, RunningNode, StartNodeOptions } from './start-node';

export { defineApp } from '@pawl/app-host';
export type {
  App,
  AppContext,
  AppTx,
  ChainContext,
  CheckContext,
  InboxLog,
  Placing,
  Timer,
} from '@pawl/app-host';
export type { ConfigInput, Logger, NodeChain } from '@pawl/node';

export { ConfigError, PawlError } from '@pawl/protocol';
export type {
  Batch,
  Block,
  ErrorCode,
  Heads,
  Json,
  NodeStatus,
  Receipt,
  Reloaded,
  SubmitResult,
  TimeIndex,
  TxState,
  WaitLevel,
} from '@pawl/protocol';
