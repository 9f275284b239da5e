import type { Page } from 'playwright-core';
import { startBrowser } from '../../../../test/support/chromium';
import type { Pawl } from '../pawl';

/** Runs `use` with a laptop's window of Chromium, which shares the machine's cores with the node. */
export async function withWindow<T>(use: (page: Page) => Promise<T>): Promise<T> {
  const browser = await startBrowser();
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    // The functions that run in the page come through `tsx`, which wraps each in a call of this.
    await page.addInitScript('globalThis.__name = (named) => named');
    return await use(page);
  } finally {
    await browser.close();
  }
}

export const linkTo = ({ url }: Pawl, route: string): string => `${url}/inspector/#/${route}`;

/** Goes to a route, and gives the time until a frame has been drawn with each text. `texts` are regular expressions. */
export function timeToShow(page: Page, route: string, texts: readonly string[]): Promise<number[]> {
  return page.evaluate(
    ([hash, patterns]) => {
      const main = document.querySelector('main') as HTMLElement;
      const began = performance.now();
      location.hash = hash;
      const shown = (pattern: string): Promise<number> =>
        new Promise((resolve, reject) => {
          const observer = new MutationObserver(() => {
            if (!new RegExp(pattern, 's').test(main.textContent)) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
          });
          observer.observe(main, { subtree: true, childList: true, characterData: true });
          setTimeout(
            () => reject(new Error(`${hash} shows no ${pattern}: ${main.innerText.slice(0, 2000)}`)),
            60_000,
          );
        });
      return Promise.all(patterns.map(shown));
    },
    [`#/${route}`, texts] as const,
  );
}
