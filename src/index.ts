export { startNode } from '@pawl/server';
export type { HttpOptions, RunningNode, StartNodeOptions } from '@pawl/server';

export { ConfigError, defineApp } from '@pawl/node';
export type { App, AppContext, AppTx, ConfigInput, Logger, NodeChain } from '@pawl/node';

export { PawlError } from '@pawl/protocol';
export type {
  Batch,
  Block,
  ErrorCode,
  Heads,
  Json,
  NodeStatus,
  Receipt,
  SubmitResult,
  TxState,
  WaitLevel,
} from '@pawl/protocol';
