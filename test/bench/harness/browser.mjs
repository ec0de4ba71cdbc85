import { chromium } from 'playwright-core';
import which from 'which';

const SHOWN_MS = 120_000;
/** So that the browser itself calls nowhere. */
const FLAGS = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((what) => `--disable-${what}`);

/** Runs in the page, whose clock starts with its navigation. It looks once a frame. */
async function untilShown({ selector, text = '', limit }) {
  const { document, requestAnimationFrame } = globalThis;
  while (!document.querySelector(selector)?.textContent.includes(text)) {
    if (performance.now() > limit) throw new Error(`The page never showed ${selector} ${text}`);
    await new Promise(requestAnimationFrame);
  }
  // The frame that draws it.
  await new Promise(requestAnimationFrame);
  return { millis: performance.now(), elements: document.querySelectorAll('*').length };
}

/** Runs a job with a tab of Chromium, in which `load` opens a URL afresh and times it. */
export async function withPage(job) {
  const onPath = ['chromium-headless-shell', 'chromium'].map((name) => which.sync(name, { nothrow: true }));
  const executablePath = process.env.HANDBRAIN_CHROMIUM || onPath.find(Boolean);
  if (!executablePath) throw new Error('Chromium is missing: put `chromium` on PATH, or set HANDBRAIN_CHROMIUM');
  const signals = { handleSIGINT: false, handleSIGTERM: false, handleSIGHUP: false };
  const browser = await chromium.launch({ executablePath, args: FLAGS, ...signals });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    async function load(url, shown) {
      await page.goto(url, { waitUntil: 'commit' });
      const result = await page.evaluate(untilShown, { ...shown, limit: SHOWN_MS });
      // Or its searching and polling would go on under the next measurement.
      await page.goto('about:blank');
      return result;
    }
    await job({ load });
  } finally {
    await browser.close();
  }
}
