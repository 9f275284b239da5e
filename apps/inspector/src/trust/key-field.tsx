import { parseVerifierKey, printable, type ChainOverview } from '@pawl/protocol';
import { useState, type ReactNode } from 'react';
import { sentence } from '../format';
import { setOwnKey, useTrustedKey } from './verifier-key';

function complaintAbout(key: string): string | null {
  try {
    if (key) parseVerifierKey(key);
    return null;
  } catch (error) {
    return (error as Error).message;
  }
}

/** What is typed takes effect as soon as it is a whole key, or is empty. */
export function KeyField({ chain }: { readonly chain: ChainOverview }): ReactNode {
  const { key, isOwn } = useTrustedKey(chain);
  const [refused, setRefused] = useState<{ readonly text: string; readonly complaint: string } | null>(null);
  function take(text: string): void {
    const complaint = complaintAbout(text);
    setRefused(complaint === null ? null : { text, complaint });
    if (complaint === null) setOwnKey(chain.name, text);
  }
  return (
    <>
      <input
        className="mono"
        aria-label="Verifier key"
        aria-invalid={refused !== null}
        title="Paste the key that you trust. This browser keeps it for the chain, until you clear it."
        placeholder="Paste a verifier key that you trust"
        value={refused?.text ?? (isOwn ? key : '')}
        spellCheck={false}
        autoComplete="off"
        onChange={({ target }) => take(target.value.trim())}
      />
      {refused && (
        <p className="bad toned complaint" role="alert">
          That is no verifier key, so it is not used. {sentence(printable(refused.complaint))}
        </p>
      )}
    </>
  );
}
