import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { chromium, type Browser, type BrowserContextOptions, type Locator, type Page } from 'playwright-core';
import type { Api } from '../support/api.js';
import { describeIf } from '../support/needs.js';

export const findProgram = (...names: string[]) =>
  names
    .flatMap((name) => process.env.PATH!.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);

// The headless shell is the same engine for much less work.
const executablePath = findProgram('chromium-headless-shell', 'chromium');

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

export const describeInChromium = describeIf(executablePath !== undefined, 'chromium is not on the PATH');

export const press = (scope: Page | Locator, name: string) =>
  scope.getByRole('button', { name, exact: true }).click();
export const see = (scope: Page | Locator, words: string | RegExp) =>
  scope.getByText(words).first().waitFor();

/** One browser for a file. A test fails if any of its pages throws, opens an alert or breaks the security policy. */
export function useBrowser() {
  let browser: Browser;
  const faults: string[] = [];
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: QUIET });
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser.close());

  async function blank(options: BrowserContextOptions = {}) {
    const page = await browser.newPage({ reducedMotion: 'reduce', ...options });
    page.setDefaultTimeout(40_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(`alert: ${dialog.message()}`));
    page.on('console', (line) => /Content Security Policy/i.test(line.text()) && faults.push(line.text()));
    return page;
  }

  async function signedIn(api: Api, path = '', options?: BrowserContextOptions) {
    const page = await blank(options);
    const { url } = await api.ok('POST', '/v1/session/links');
    await page.goto(url.replace('#', `${path}#`));
    await page.getByRole('heading', { level: 1 }).waitFor();
    return page;
  }

  return { blank, signedIn, faults };
}
