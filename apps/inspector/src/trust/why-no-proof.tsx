import { printable } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { sentence } from '../format';
import { isFalsehood } from './verdict';

/** `waitsFor` is what must happen before a proof can be asked for. */
export function WhyNoProof({
  error,
  waitsFor,
}: {
  readonly error: Error | undefined;
  readonly waitsFor?: string | false;
}): ReactNode {
  if (waitsFor) return <span className="soft">It waits for {waitsFor}.</span>;
  if (!error)
    return (
      <span className="faded" aria-busy>
        Checking…
      </span>
    );
  return (
    <span className={isFalsehood(error) ? 'bad toned' : 'soft'}>{sentence(printable(error.message))}</span>
  );
}
