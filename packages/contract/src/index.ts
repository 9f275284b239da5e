export { compileSolidity, type CompiledContract } from './compile';
export { readSources } from './sources';
