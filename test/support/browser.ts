import { describe } from '@jest/globals';
import { chromium, type Browser as Chromium, type BrowserContextOptions, type Page } from 'playwright-core';
import which from 'which';
import type { SignInCode } from '#contracts';
import type { Api } from './api.js';

const CHROMIUM =
  process.env.HANDBRAIN_CHROMIUM ||
  ['chromium-headless-shell', 'chromium'].map((name) => which.sync(name, { nothrow: true })).find(Boolean);

/** So that the browser itself calls nowhere. */
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** Without Chromium its tests are skipped, though never in CI. */
export function describeInBrowser(name: string, tests: () => void): void {
  if (CHROMIUM || process.env.CI) describe(name, tests);
  else describe.skip(`${name} (needs \`chromium\` on PATH, or HANDBRAIN_CHROMIUM)`, tests);
}

export interface Tab {
  page: Page;
  /** Errors that were thrown or written to the console, and requests to other origins, which are stopped. */
  faults: string[];
}

/** A real Chromium. Each tab has its own storage. */
export class Browser {
  private readonly tabs: Tab[] = [];

  private constructor(private readonly chromium: Chromium) {}

  static async launch(): Promise<Browser> {
    if (!CHROMIUM) throw new Error('Chromium is missing: put `chromium` on PATH, or set HANDBRAIN_CHROMIUM');
    return new Browser(await chromium.launch({ executablePath: CHROMIUM, args: FLAGS }));
  }

  /** Those of all tabs. */
  get faults(): string[] {
    return this.tabs.flatMap(({ faults }) => faults);
  }

  async visit(url: string, options?: BrowserContextOptions): Promise<Tab> {
    const tab = await this.newTab(url, options);
    await tab.page.goto(url);
    return tab;
  }

  /** Signs in by a link, as the one whose token `api` has, and then goes to a route such as `#/tasks`. */
  async open(api: Api, route = '', options?: BrowserContextOptions): Promise<Tab> {
    const { code } = await api.call<SignInCode>('POST', '/v1/sign-in/codes');
    const tab = await this.newTab(api.url, options);
    const { page } = tab;
    // The first call with a token shows that the page has kept it.
    await Promise.all([
      page.waitForRequest((request) => 'authorization' in request.headers()),
      page.goto(`${api.url}/#code=${code}`),
    ]);
    await page.waitForURL(({ hash }) => !hash.includes(code));
    if (route) await page.goto(`${api.url}/${route}`);
    return tab;
  }

  close(): Promise<void> {
    return this.chromium.close();
  }

  private async newTab(url: string, options?: BrowserContextOptions): Promise<Tab> {
    const context = await this.chromium.newContext(options);
    // A starved machine is slow, and a test has its own limit.
    context.setDefaultTimeout(60_000);
    const faults: string[] = [];
    await context.route(
      ({ origin }) => origin !== new URL(url).origin,
      (route) => {
        faults.push(`A request to ${route.request().url()}`);
        return route.abort();
      },
    );
    const page = await context.newPage();
    page.on('pageerror', (error) => faults.push(String(error)));
    page.on('console', (message) => {
      if (message.type() === 'error') faults.push(`${message.text()} (${message.location().url})`);
    });
    this.tabs.push({ page, faults });
    return { page, faults };
  }
}
