import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { streams } from '#contracts';

const NAME = /\bHANDBRAIN_\w*[A-Z]\b/g;
/** A field of a schema, with a literal default. The bundler may have numbered the function's name. */
const DEFAULT = /\b(HANDBRAIN_\w+): .*\b(?:default|duration)(?:\$\d+)?\(("[^"]*"|[\d.e]+|true|false)[,)]/g;

/** Every setting that the bundle names. Its text is read, as not every setting has a schema that is exported. */
export function describeSettings() {
  const files = readdirSync('dist/bundle').filter((file) => file.endsWith('.js'));
  const code = files.map((file) => readFileSync(join('dist/bundle', file), 'utf8')).join('\n');
  const defaults = new Map([...code.matchAll(DEFAULT)].map(([, name, value]) => [name, JSON.parse(value)]));
  const names = new Set(code.match(NAME));
  for (const { name } of Object.values(streams)) names.delete(name);
  const lineOf = (name) => (defaults.has(name) ? `${name} (default ${JSON.stringify(defaults.get(name))})` : name);
  return `${[...names].sort().map(lineOf).join('\n')}\n`;
}
