// Keeps the reader's place across pages, which the browser cannot do for a page that is drawn after its data has come.
import { useEffect } from 'react';

/** How long a page that Back has returned to may take to grow as long as it was. */
const PATIENCE_MS = 3000;
const SAVE_AFTER_MS = 100;

let hasNavigated = false;

const savedPlace = (): number | undefined => (history.state as { scrollY?: number } | null)?.scrollY;

export function keepReadingPlace(): void {
  history.scrollRestoration = 'manual';
  let saving: number | undefined;
  let stopRestoring: (() => void) | null = null;

  const save = (): void => void (stopRestoring || history.replaceState({ scrollY }, ''));
  window.addEventListener('scroll', () => {
    clearTimeout(saving);
    saving = window.setTimeout(save, SAVE_AFTER_MS);
  });
  window.addEventListener('click', save, { capture: true });

  function restore(): void {
    stopRestoring?.();
    const wanted = savedPlace();
    if (!wanted) return;
    const observer = new ResizeObserver(() => window.scrollTo(0, wanted));
    const timer = setTimeout(() => stopRestoring?.(), PATIENCE_MS);
    stopRestoring = () => {
      observer.disconnect();
      clearTimeout(timer);
      stopRestoring = null;
    };
    observer.observe(document.body);
  }
  window.addEventListener('hashchange', () => {
    hasNavigated = true;
    clearTimeout(saving);
    restore();
  });
  // The page may have been reloaded.
  restore();
  // The reader takes over.
  for (const type of ['wheel', 'pointerdown', 'keydown'])
    window.addEventListener(type, () => stopRestoring?.());
}

/** Another title is another page. It begins at its top, with the focus if that was lost, and the browser's history lists it by that name. */
export function usePage(title: string | null): void {
  useEffect(() => {
    if (title === null) return;
    document.title = `${title} · Pawl`;
    if (!savedPlace()) window.scrollTo(0, 0);
    const hasLostFocus = hasNavigated && document.activeElement === document.body;
    if (hasLostFocus) document.querySelector('h1')?.focus({ preventScroll: true });
  }, [title]);
}
