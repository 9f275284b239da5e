// The answers to `add-checkpoint`: https://c2sp.org/tlog-witness
import { TEXT_TYPE } from '@pawl/protocol';

export const SIZE_TYPE = 'text/x.tlog.size';
const RETRY_AFTER_SECONDS = 1;

/** An HTTP answer, as a witness gives it and as a log reads it. */
export interface WitnessAnswer {
  readonly status: number;
  readonly contentType: string;
  readonly text: string;
  /** The header Retry-After. */
  readonly retryAfterSeconds?: number;
}

export function cosigned(line: string): WitnessAnswer {
  return { status: 200, contentType: TEXT_TYPE, text: line };
}

export function wrongOldSize(cosignedSize: number): WitnessAnswer {
  return { status: 409, contentType: SIZE_TYPE, text: `${cosignedSize}\n` };
}

export function refused(status: 400 | 403 | 404 | 422, reason: string): WitnessAnswer {
  return { status, contentType: TEXT_TYPE, text: `${reason}\n` };
}

export function tryLater(reason: string): WitnessAnswer {
  return { status: 503, contentType: TEXT_TYPE, text: `${reason}\n`, retryAfterSeconds: RETRY_AFTER_SECONDS };
}
