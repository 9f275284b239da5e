// For the tests that drive the inspector in Chromium. Importing this gives a test file its browser.
import axe from 'axe-core';
import type { Browser, Locator, Page } from 'playwright-core';
import { openPage } from './browser';
import { startBrowser } from './chromium';
import { eventually } from './eventually';

/** Chromium logs each answer with a status of 400 or more, and each failed connection. */
export const FAILED_REQUEST = /^Failed to load resource: /;
/** A proof that is asked for before it exists. */
const NOT_YET = /^Failed to load resource: .* 409 /;

const LOOK_EVERY_MS = 80;

jest.setTimeout(120_000);

let browser: Browser;
const seen: (() => string[])[] = [];
beforeAll(async () => (browser = await startBrowser()));
afterAll(() => browser.close());
afterEach(() => expect(seen.splice(0).flatMap((faults) => faults())).toEqual([]));

/** The test fails if the page logs an error, other than one that is `allowed`, or asks anything of another host. */
export async function open(link: string, allowed = NOT_YET): Promise<Page> {
  const { page, faults } = await openPage(browser, link);
  // From then on it hears keys.
  await page.locator('main > *').first().waitFor();
  seen.push(() => faults.filter((fault) => !allowed.test(fault) && !NOT_YET.test(fault)));
  return page;
}

export const panel = (page: Page, name: string): Locator => page.getByRole('region', { name, exact: true });
export const labelled = (page: Page, name: string): Locator => page.getByLabel(name, { exact: true });
export const link = (within: Page | Locator, name: string | RegExp): Locator =>
  within.getByRole('link', { name, exact: true });
export const button = (within: Page | Locator, name: string | RegExp): Locator =>
  within.getByRole('button', { name, exact: true });
export const main = (page: Page): Locator => page.locator('main');
export const rowsOf = (page: Page, name: string): Locator => panel(page, name).locator('tbody tr');
export const card = (page: Page, address: string): Locator =>
  page.locator(`a.card[href="#/actors/${address}"]`);

export const textOf = async (locator: Locator): Promise<string> =>
  (await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' ');

export function shows(locator: Locator, expected: string | RegExp): Promise<void> {
  // Each look makes the browser lay out the page, on the cores that the node needs too.
  return eventually(async () => expect(await textOf(locator)).toMatch(expected), undefined, LOOK_EVERY_MS);
}

/** Goes to `#/route` in the same tab. */
export async function visit(page: Page, route: string): Promise<void> {
  await page.goto(`${page.url().split('#')[0]}#/${route}`);
}

export async function search(page: Page, text: string): Promise<void> {
  await page.keyboard.press('/');
  await page.keyboard.insertText(text);
  await page.keyboard.press('Enter');
}

/** What a click on a button saves. */
export async function downloadOf(page: Page, clicked: Locator): Promise<Buffer> {
  const [download] = await Promise.all([page.waitForEvent('download'), clicked.click()]);
  return Buffer.concat((await (await download.createReadStream()).toArray()) as Buffer[]);
}

/** What a click on a button copies. */
export async function copyOf(page: Page, clicked: Locator): Promise<string> {
  await page.evaluate(() => navigator.clipboard.writeText(''));
  await clicked.click();
  await eventually(async () =>
    expect(await page.evaluate(() => navigator.clipboard.readText())).not.toBe(''),
  );
  return page.evaluate(() => navigator.clipboard.readText());
}

const LOOKS = [
  { width: 1440, colorScheme: 'light' },
  { width: 400, colorScheme: 'dark' },
] as const;

/** The view breaks none of axe's rules and needs no sideways scrolling, both wide and light, and narrow and dark. */
export async function expectUsable(page: Page): Promise<void> {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  for (const { width, colorScheme } of LOOKS.toReversed()) {
    await page.setViewportSize({ width, height: 900 });
    await page.emulateMedia({ colorScheme });
    const found = await page.evaluate(async () => {
      await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
      const { violations } = await (window as unknown as { axe: typeof axe }).axe.run({
        resultTypes: ['violations'],
      });
      const { scrollWidth, clientWidth } = document.documentElement;
      return {
        violations: violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`),
        overflow: scrollWidth - clientWidth,
      };
    });
    expect({ url: page.url(), width, ...found }).toEqual({
      url: page.url(),
      width,
      violations: [],
      overflow: 0,
    });
  }
}
