import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser } from 'playwright-core';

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
