import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { CHECKOUT } from '../support/up.js';

const read = (file: string) => readFileSync(join(CHECKOUT, file), 'utf8');
const found = (text: string, pattern: RegExp) => [...new Set(text.match(pattern))];

const reports = readdirSync(join(CHECKOUT, 'api')).filter((file) => file.endsWith('.api.md'));
const exported = found(reports.map((file) => read(`api/${file}`)).join('\n'), /(?<=^export \w+ )\w+/gm);
const routes = Object.keys((JSON.parse(read('api/openapi.json')) as { paths: object }).paths);
const commands = found(read('api/cli.txt'), /(?<=^handbrain )[\w-]+|--[\w-]+/gm);

test.each([
  ['sdk.md', 'export', exported],
  ['http.md', 'route', routes],
  ['cli.md', 'command and option', commands],
])('%s names every %s that is pinned in api/', (page, _what, names) => {
  const spans = found(read(`docs/reference/${page}`), /`[^`\n]+`/g);
  const named = new Set(found(spans.join(' '), /[\w/{}.-]+/g));
  expect(names.length).toBeGreaterThan(20);
  expect(names.filter((name) => !named.has(name))).toEqual([]);
});
