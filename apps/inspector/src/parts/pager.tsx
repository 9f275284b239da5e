import type { ReactNode } from 'react';
import { count, span } from '../format';

/** A link such as "Next" leads to a page that is drawn anew. Its twin there takes the focus, so that Enter goes on. */
let pressed: string | null = null;

function takeFocus(link: HTMLElement | null): void {
  if (link?.textContent !== pressed || document.activeElement !== document.body) return;
  pressed = null;
  link.focus({ preventScroll: true });
}
window.addEventListener('focusin', () => (pressed = null));

/** Links to other pages of a list, by their names. One that is undefined or false leads nowhere from here. */
export function Pager({
  to,
}: {
  readonly to: Readonly<Record<string, string | false | undefined>>;
}): ReactNode {
  if (!Object.values(to).some(Boolean)) return null;
  return (
    <span className="switch">
      {Object.entries(to).map(([name, link]) => (
        // It keeps the keyboard's focus when it comes to lead nowhere.
        <a
          key={name}
          className="button"
          role="link"
          tabIndex={link ? 0 : -1}
          href={link || undefined}
          aria-disabled={!link}
          ref={takeFocus}
          onClick={() => (pressed = name)}
        >
          {name}
        </a>
      ))}
    </span>
  );
}

interface StepsProps {
  /** How many items come before the page. */
  readonly from: number;
  readonly size: number;
  readonly total: number;
  linkTo(from: number | undefined): string;
}

/** For a list whose length is known. */
export function PageSteps({ from, size, total, linkTo }: StepsProps): ReactNode {
  const [hasEarlier, hasLater] = [from > 0, from + size < total];
  const pages = {
    First: hasEarlier && linkTo(undefined),
    Previous: hasEarlier && linkTo(Math.max(0, Math.min(from, total) - size)),
    Next: hasLater && linkTo(from + size),
    Last: hasLater && linkTo(size * Math.floor((total - 1) / size)),
  };
  return (
    <>
      {from < total && size < total && (
        <span>
          {span({ start: from + 1, end: Math.min(from + size, total) + 1 })} of {count(total)}
        </span>
      )}
      <Pager to={pages} />
    </>
  );
}
