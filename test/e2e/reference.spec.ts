import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { CHECKOUT } from '../support/up.js';

const read = (file: string) => readFileSync(join(CHECKOUT, file), 'utf8');
const found = (text: string, pattern: RegExp) => [...new Set(text.match(pattern))];

const reports = readdirSync(join(CHECKOUT, 'api')).filter((file) => file.endsWith('.api.md'));
const exported = found(reports.map((file) => read(`api/${file}`)).join('\n'), /(?<=^export \w+ )\w+/gm);
const routes = Object.keys((JSON.parse(read('api/openapi.json')) as { paths: object }).paths);
const options = found(read('api/cli.txt'), /--[\w-]+/g);
const settings = found(read('api/settings.txt'), /^\w+/gm);
// `agents rollback|use` stands for two.
const commands = found(read('api/cli.txt'), /(?<=^handbrain ).+/gm).flatMap((line) => {
  const words = line.split(' ');
  return (words.pop() ?? '').split('|').map((name) => [...words, name].join(' '));
});

const spansOf = (page: string) => found(read(`docs/reference/${page}`), /`[^`\n]+`/g);

test.each([
  ['sdk.md', 'export', exported],
  ['http.md', 'route', routes],
  ['cli.md', 'option', options],
  ['settings.md', 'setting', settings],
])('%s names every %s that is pinned in api/', (page, _what, names) => {
  const named = new Set(found(spansOf(page).join(' '), /[\w/{}.-]+/g));
  expect(names.length).toBeGreaterThan(20);
  expect(names.filter((name) => !named.has(name))).toEqual([]);
});

test('cli.md names every command and subcommand that is pinned in api/', () => {
  const spans = spansOf('cli.md');
  const isNamed = (command: string) => spans.some((span) => new RegExp(`^\`${command}[ \`]`).test(span));
  expect(commands).toContain('agents use');
  expect(commands.filter((command) => !isNamed(command))).toEqual([]);
});
