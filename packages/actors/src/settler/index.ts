export type { BlocksSettled, SettledBlock, SettlerEvent } from './events';
export { settler, type SettlerState } from './model';
