export type { EvmHeader, EvmReader, EvmTag } from './evm-reader';
export { chainMonitorMachine, type ChainMonitorMessage, type ChainMonitorPorts } from './machine';
export { chainMonitor } from './model';
