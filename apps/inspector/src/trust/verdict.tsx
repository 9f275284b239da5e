import { printable, type ChainOverview } from '@pawl/protocol';
import type { ReactNode } from 'react';
import type { Loaded } from '../node/use-loaded';
import { KeyField } from './key-field';
import { useTrustedKey } from './verifier-key';

type Check = Pick<Loaded<unknown>, 'value' | 'error'>;

interface VerdictProps {
  readonly chain: ChainOverview;
  /** By the name of the part of the page that each covers. A part that the page lacks is left out. */
  readonly checks: Readonly<Record<string, Check | false | null | undefined>>;
  /** What the page shows on the node's word alone. */
  readonly unsigned?: readonly (string | false)[];
  /** What to say while no check has passed or failed. */
  readonly otherwise?: string;
}

const AND = new Intl.ListFormat('en-GB');

export const isFalsehood = (error: Error | undefined): error is Error => error?.name === 'VerificationError';

/** The one place where a page says "verified": it names what was checked, and against which key. */
export function Verdict({ chain, checks, unsigned = [], otherwise = 'Checking…' }: VerdictProps): ReactNode {
  const { key, isOwn } = useTrustedKey(chain);
  const [origin = '', id = ''] = key.split('+');
  const made = Object.entries(checks).flatMap(([part, check]) => (check ? [{ part, ...check }] : []));
  const failed = made.find(({ error }) => isFalsehood(error));
  const passed = made.filter(({ value, error }) => value !== undefined && !error).map(({ part }) => part);
  const unchecked = unsigned.filter((part) => part !== false);
  const against = (
    <>
      against {isOwn ? 'your key' : "the node's key"} <code>{printable(`${origin}+${id}`)}</code>
    </>
  );

  function say(): [tone: string, title: string, text: ReactNode] {
    if (failed)
      return [
        'bad',
        'Verification failed',
        <>
          Checking {failed.part} {against}: {printable(failed.error?.message ?? '')}.
          {origin !== chain.origin &&
            printable(` That key is for ${origin}, and the node calls this chain ${chain.origin}.`)}
        </>,
      ];
    if (passed.length === 0) return ['quiet', 'Not verified', otherwise];
    return [
      'good',
      'Verified in this browser',
      <>
        Checked: {AND.format(passed)}, {against}.{' '}
        {unchecked.length > 0 && `Only the node's word: ${AND.format(unchecked)}.`}
      </>,
    ];
  }
  const [tone, title, text] = say();
  return (
    <section className={`verdict notice ${tone}`} aria-label="Verification">
      <p role={tone === 'bad' ? 'alert' : undefined}>
        <b>{title}</b> {text}
      </p>
      <KeyField chain={chain} />
    </section>
  );
}
