// Imported only on demand, so that a node that follows no chain never loads viem.
export { getHttpRpcClient, keccak256 } from 'viem/utils';
