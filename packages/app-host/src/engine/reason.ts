import { MAX_REASON_CHARS } from '../limits';

/** Text for anything that an app can throw. */
export function reasonOf(thrown: unknown): string {
  try {
    const message = (thrown as { message?: unknown } | null | undefined)?.message;
    const isData = typeof thrown === 'object' && !message && !(thrown instanceof Error);
    const text = isData ? JSON.stringify(thrown) : String(message || thrown);
    // Through UTF-8, so that a cut between two surrogates leaves valid text.
    return Buffer.from(text.slice(0, MAX_REASON_CHARS)).toString();
  } catch {
    return 'The app threw a value that cannot be shown';
  }
}

/** The stack trace of anything that an app can throw, or else nothing. */
export function stackOf(thrown: unknown): string {
  try {
    return thrown instanceof Error ? String(thrown.stack ?? '') : '';
  } catch {
    return '';
  }
}
