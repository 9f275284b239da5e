import { AppState } from './app-state';
import type { Caller, Reads } from './reads';

const CACHE_BYTES = 16 * 1024 * 1024;

/**
 * The stored state, for bodies that are checked or rehearsed together. It hears of no writes, so it lasts only as long
 * as their job. They share their listings. Single keys are not worth caching, since a batch asks for each only once.
 */
export class PassingState extends AppState {
  constructor(reads: Reads) {
    super(reads, CACHE_BYTES);
  }

  override fetch(caller: Caller, key: string): Promise<string> {
    return this.reads.get(caller, key);
  }
}
