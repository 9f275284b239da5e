export { connect, verifyProof } from '@pawl/client';
export type { Chain, ConnectOptions, VerifiedTx } from '@pawl/client';
export { PawlError, txId, VerificationError } from '@pawl/protocol';
export type {
  Batch,
  Block,
  ErrorCode,
  Heads,
  Json,
  Receipt,
  SubmitResult,
  TxState,
  WaitLevel,
} from '@pawl/protocol';
