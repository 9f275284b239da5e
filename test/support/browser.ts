import type { Browser, Page } from 'playwright-core';
import { onTestEnd } from './cleanup';

export interface WatchedPage {
  readonly page: Page;
  /** Console errors, uncaught errors, dialogs, and requests that are not a GET to the link's origin. */
  readonly faults: string[];
}

/** A tab at laptop size, with storage of its own, that lasts for the current test. */
export async function openPage(browser: Browser, link: string): Promise<WatchedPage> {
  const context = await browser.newContext({
    viewport: { width: 1440, height: 900 },
    reducedMotion: 'reduce',
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  onTestEnd(() => context.close());
  const page = await context.newPage();
  page.setDefaultTimeout(20_000);
  const faults: string[] = [];
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('pageerror', (error) => faults.push(String(error)));
  page.on('dialog', (dialog) => (faults.push(`a dialog: ${dialog.message()}`), dialog.dismiss()));
  context.on('request', (request) => {
    if (request.method() !== 'GET' || new URL(request.url()).origin !== new URL(link).origin)
      faults.push(`${request.method()} ${request.url()}`);
  });
  await page.goto(link);
  return { page, faults };
}
