export { connect, verifyProof, verifyReceiptProof, verifyStateProof } from '@pawl/client';
export type {
  Chain,
  ConnectOptions,
  ContractProof,
  SettlementReader,
  TrustOptions,
  VerifiedReceipt,
  VerifiedState,
  VerifiedTx,
} from '@pawl/client';
export { PawlError, txId, VerificationError } from '@pawl/protocol';
export type {
  Batch,
  Block,
  ErrorCode,
  Heads,
  Json,
  Receipt,
  ReceiptProof,
  StateProof,
  SubmitResult,
  TxState,
  WaitLevel,
} from '@pawl/protocol';
