import { TransientError } from '../errors';

/** A call that failed or timed out. It may have taken effect, and may yet. */
export class EtcdError extends TransientError {
  override readonly name = 'EtcdError';

  /** etcd answered, and does not accept who we say we are. */
  get isDenial(): boolean {
    return /authentication|permission denied|user name is empty/.test(this.message);
  }
}

export interface CallOptions {
  readonly signal?: AbortSignal;
  /** Multiplies the time allowed. */
  readonly patience?: number;
}

/** The patience at which a call may take as long as a lease lasts. */
export const WHOLE_LEASE = 3;
