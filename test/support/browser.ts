import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser, type Page } from 'playwright-core';
import { onTestEnd } from './cleanup';

/** Without these, Chromium calls Google's hosts by itself. */
const OFFLINE_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

function chromiumPath(): string {
  const candidates = (process.env.PATH ?? '')
    .split(delimiter)
    .map((directory) => join(directory, 'chromium'));
  const found = process.env.PAWL_TEST_CHROMIUM ?? candidates.find((path) => existsSync(path));
  if (!found) throw new Error('These tests need chromium on PATH, or its path in PAWL_TEST_CHROMIUM');
  return found;
}

export function startBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: chromiumPath(), args: OFFLINE_FLAGS });
}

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
