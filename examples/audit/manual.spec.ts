import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { faultOf, type Link, linksIn } from './markdown.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

async function brokenOf(links: Link[]): Promise<Link[]> {
  const faults = await Promise.all(links.map((link) => faultOf(ROOT, link)));
  return links.filter((_, i) => faults[i]);
}

function filesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : filesIn(path);
    return entry.isFile() ? [path] : [];
  });
}

test("every link in Handbrain's own manual leads to a file and a heading", async () => {
  const links = (await linksIn(ROOT)).filter(({ file }) => /^(README|docs\/|examples\/)/.test(file));
  expect(links.length).toBeGreaterThan(100);
  expect(await brokenOf(links)).toEqual([]);
});

test('every page that the code, the chart or the alerts name exists', async () => {
  const files = ['.ci', 'apps', 'deploy', 'libs', 'scripts', 'test'].flatMap((folder) => filesIn(join(ROOT, folder)));
  const links = [...files, join(ROOT, 'docker-compose.yml')].flatMap((path) =>
    [...readFileSync(path, 'utf8').matchAll(/\bdocs\/[\w/-]+\.md(#[\w-]+)?/g)].map(([page]) => ({
      file: relative(ROOT, path),
      target: `/${page}`,
    })),
  );
  expect(links.length).toBeGreaterThan(5);
  expect(await brokenOf(links)).toEqual([]);
});
