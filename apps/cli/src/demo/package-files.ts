import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';

export const PACKAGE_ROOT = dirname(createRequire(import.meta.url).resolve('handbrain/package.json'));
export const OWN_DOCS = join(PACKAGE_ROOT, 'docs');
export const TEAM_FILES = ['agents.ts', 'team.yaml'].map((file) => join(PACKAGE_ROOT, 'examples', 'digest', file));

/** `npx` would look in the registry, unless this package is the current project or installed in it. */
export function invocation(): string[] {
  if ([resolve(), resolve('node_modules', 'handbrain')].includes(PACKAGE_ROOT)) return ['npx', 'handbrain'];
  return ['node', shortest(join(PACKAGE_ROOT, 'dist', 'bundle', 'main.js'))];
}

export function shortest(path: string): string {
  const nearby = relative('.', path);
  return nearby.startsWith('..') ? path : nearby;
}
