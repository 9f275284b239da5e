import { useRef, type ReactNode } from 'react';
import { useKeys } from '../keys';
import { go } from '../routing/navigation';
import { linkTo } from '../routing/views';

/** `chain` is the one on which a number is looked for. */
export function SearchBox({
  chain,
  isDisabled,
}: {
  readonly chain?: string;
  readonly isDisabled: boolean;
}): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useKeys({ '/': () => input.current?.focus() });

  function search(form: FormData): void {
    const q = form.get('q') as string;
    if (q.trim()) go(linkTo('search', { chain, q }));
    input.current?.blur();
  }
  return (
    <form role="search" action={search}>
      <input
        ref={input}
        name="q"
        aria-label="Search"
        placeholder="Transaction, block, hash or key"
        disabled={isDisabled}
        autoComplete="off"
        spellCheck={false}
        onKeyDown={({ key, currentTarget }) => key === 'Escape' && currentTarget.blur()}
      />
      <kbd aria-hidden>/</kbd>
    </form>
  );
}
