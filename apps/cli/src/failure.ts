import { printable } from '@pawl/protocol';
import { CommanderError } from 'commander';

export const EXIT_FAILED = 1;
export const EXIT_USAGE = 2;
/** A check found nothing wrong, but could not read all that it should. */
export const EXIT_INCOMPLETE = 3;

/** The command line is wrong, or names a file that cannot be used. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** By name, so that reporting an error does not load the node. */
const USAGE_ERRORS = ['UsageError', 'ConfigError', 'DirectoryError', 'AppError'];

/** The system refused a file that the user named. */
const DENIALS = ['EACCES', 'EPERM', 'EROFS'];

/** These come from this machine, and may have several lines. Others may quote a node, and get one. */
const REMOTE_ERRORS = ['PawlError', 'VerificationError'];

/** Says what went wrong on stderr, and gives the exit code. */
export function reportFailure(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_USAGE;
  const { name, message, stack, code }: NodeJS.ErrnoException =
    error instanceof Error ? error : new Error(String(error));
  const isBug = ['TypeError', 'RangeError', 'ReferenceError'].includes(name);
  const text = (isBug && stack) || message;
  const lines = REMOTE_ERRORS.includes(name) ? [`${text} (${code})`] : text.split('\n');
  process.stderr.write(`error: ${lines.map(printable).join('\n')}\n`);
  if (name === 'PawlError' && code === 'unauthorized')
    process.stderr.write("Set PAWL_TOKEN to the chain's token.\n");
  return USAGE_ERRORS.includes(name) || DENIALS.includes(code ?? '') ? EXIT_USAGE : EXIT_FAILED;
}

/** Runs a step that can only fail because of what the user passed. */
export async function asUsage<T>(what: string, step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    throw new UsageError(`${what}: ${(error as Error).message}`, { cause: error });
  }
}
