import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

export const PACKAGE_ROOT = dirname(createRequire(import.meta.url).resolve('handbrain/package.json'));
export const OWN_DOCS = join(PACKAGE_ROOT, 'docs');
export const TEAM_FILES = ['agents.ts', 'team.yaml'].map((file) => join(PACKAGE_ROOT, 'examples', 'digest', file));
