// `pawl verify --evidence`, for the file that a mirror keeps when it halts.
import { checkEvidence, parseVerifierKey, VerificationError, type Evidence } from '@pawl/protocol';
import { readSavedText } from '../input/saved-text';
import { printJson, printLine } from '../output';

export async function verifyEvidenceFile(file: string, verifierKey: string, json = false): Promise<void> {
  const key = parseVerifierKey(verifierKey);
  const evidence = parse(await readSavedText(file));
  const { isProof, signed } = checkEvidence(evidence, key);
  const finding = String(evidence.finding);
  if (json)
    return printJson({ ok: true, kind: evidence.exhibit.kind, isProof, signed, finding, problems: [] });
  if (isProof) return printLine(`proven: ${key.origin} has signed ${signed}`);
  printLine(`confirmed: ${key.origin} has signed ${signed}`);
  printLine(`The mirror says that ${finding}`);
  printLine(
    'No signature can show that a result is wrong. To see for yourself, run `pawl mirror` with the app.',
  );
}

function parse(text: string): Evidence {
  try {
    return JSON.parse(text) as Evidence;
  } catch (cause) {
    throw new VerificationError(`the evidence is cut, or is not JSON: ${(cause as Error).message}`, {
      cause,
    });
  }
}
