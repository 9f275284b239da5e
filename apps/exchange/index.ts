// What the benchmarks use. It lies outside src/, which `pawl init` copies.
export { exchangeChains, layOutNetwork, ORIGIN, type ChainConfig } from './src/mirrors-demo/network';
export { demoWallet, type Wallet } from './src/wallet';
