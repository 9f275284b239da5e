export { connect, verifyExport, verifyProof, verifyReceiptProof, verifyStateProof } from '@pawl/client';
export type {
  Chain,
  ConnectOptions,
  ContractProof,
  ExportOptions,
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
  ExportRange,
  ExportReport,
  Heads,
  Json,
  Receipt,
  ReceiptProof,
  StateProof,
  SubmitResult,
  TimeIndex,
  TxState,
  WaitLevel,
} from '@pawl/protocol';
