export type { BlocksSettled, SettledBlock, SettlerEvent } from './events';
export { settlerMachine, type SettlerMessage } from './machine';
export { settler, type SettlerState } from './model';
export type { PostTx, SealedBlocks, SettlementBlock, SettlementChain, SettlerPorts } from './ports';
