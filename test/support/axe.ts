import axe from 'axe-core';
import type { Page } from 'playwright-core';

/** What axe-core finds wrong with a page as it stands, in light and in dark. Only the colours differ. */
export async function violations(page: Page): Promise<string[]> {
  await page.evaluate(`window.axe || (() => { ${axe.source} })(); null`);
  const found: string[] = [];
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    const options = { resultTypes: ['violations'], runOnly: colorScheme === 'dark' ? ['color-contrast'] : undefined };
    const rules = await page.evaluate<axe.Result[]>(
      `axe.run(${JSON.stringify(options)}).then((all) => all.violations)`,
    );
    found.push(...rules.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id} in ${colorScheme}: ${html}`)));
  }
  return found;
}
