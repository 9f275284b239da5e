import { ExportVerifier, parseRange, type ExportRange, type ExportReport } from '@pawl/protocol';
import type { TrustOptions } from '../options';
import { offlineTrust } from '../trust';

export function exportVerifier(trusted: string | TrustOptions, expected: ExportRange): ExportVerifier {
  const { key, policy } = offlineTrust(trusted);
  return new ExportVerifier(key, policy, parseRange(expected));
}

/**
 * Checks the lines of an export offline, and says what they prove. `trusted` is the verifier key, or options with a
 * policy. With `expected`, it also throws unless the export is of exactly that range.
 */
export async function verifyExport(
  lines: string | Iterable<string> | AsyncIterable<string>,
  trusted: string | TrustOptions,
  expected: ExportRange = {},
): Promise<ExportReport> {
  const verifier = exportVerifier(trusted, expected);
  let number = 0;
  for await (const line of typeof lines === 'string' ? lines.split('\n') : lines) {
    // Trimming also drops a BOM.
    const text = line.trim();
    number++;
    if (text) verifier.add(text, number);
  }
  return verifier.finish();
}
