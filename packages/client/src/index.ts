export { audit, type AuditOptions, type AuditReport } from './audit';
export type * from './chain';
export type { Gap } from './cold-storage';
export { connect } from './connect';
export type * from './options';
export type { InclusionProof, SignedCheckpoint } from './proofs';
export type { Body } from './submitter';
export type { VerifiedTx } from './verified-tx';
export { verifyProof } from './proofs';
