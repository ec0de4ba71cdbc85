import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import tseslint from 'typescript-eslint';

const shell = ['contracts', 'artifacts', 'channels', 'telemetry', 'shell'];
const services = ['gateway', 'runtime', 'registry', 'state', 'worker'];
const serverless = { bannedExternalImports: ['ioredis', '@nats-io/*', '@nestjs/*'] };
const may = (sourceTag, onlyDependOnLibsWithTags, rest = { bannedExternalImports: ['ioredis'] }) => ({
  sourceTag,
  onlyDependOnLibsWithTags,
  ...rest,
});

// Hands and brain: only state knows Redis, only the runtime decides, only workers run agent code.
// The test mesh joins the last two in one process, and so may reach no server.
const depConstraints = [
  may('contracts', []),
  may('core', ['contracts'], { allowedExternalImports: ['@jest/globals', 'fast-check', 'fastest-levenshtein'] }),
  may('channels', [], { allowedExternalImports: ['@jest/globals', '@nats-io/*', '@nestjs/*', 'rxjs'] }),
  may('telemetry', ['contracts']),
  may('servers', []),
  may('sdk', ['contracts'], serverless),
  may('adapters', ['contracts', 'sdk', 'telemetry']),
  may('artifacts', ['contracts'], serverless),
  may('execution', ['contracts', 'artifacts', 'sdk', 'telemetry'], serverless),
  may('testing', ['contracts', 'artifacts', 'sdk', 'adapters', 'core', 'execution'], serverless),
  may('shell', shell),
  may('state', shell, {}),
  may('registry', shell),
  may('gateway', shell),
  may('runtime', [...shell, 'core']),
  may('worker', [...shell, 'adapters', 'execution']),
  may('cli', [...shell, ...services, 'sdk', 'servers']),
  may('dashboard', ['contracts'], serverless),
  may('example', ['sdk', 'testing']),
  may('test', ['channels', 'contracts', 'sdk', 'servers', 'testing'], {}),
];

export default defineConfig(
  { ignores: ['dist', '.nx', '**/node_modules'] },
  tseslint.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { project: 'tsconfig.lint.json', tsconfigRootDir: import.meta.dirname } },
    plugins: { '@nx': nx },
    rules: {
      '@nx/enforce-module-boundaries': ['error', { depConstraints, checkDynamicDependenciesExceptions: ['#.*'] }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  {
    // The rules are pure: time and randomness come in as arguments.
    files: ['libs/core/src/**/*.ts'],
    ignores: ['**/*.spec.ts'],
    rules: {
      'no-restricted-globals': ['error', 'Date', 'performance', 'process', 'crypto', 'fetch', 'setTimeout', 'console'],
      'no-restricted-imports': ['error', { patterns: ['node:*'] }],
      'no-restricted-properties': ['error', { object: 'Math', property: 'random' }],
    },
  },
  {
    // The library stands alone. Only its Nest transport, an entry of its own, may load Nest.
    files: ['libs/channels/src/**/*.ts'],
    ignores: ['libs/channels/src/nest.ts'],
    rules: { 'no-restricted-imports': ['error', { patterns: ['@nestjs/*', 'rxjs', '**/nest.js'] }] },
  },
  {
    // It runs in a browser, and shows what agents wrote.
    files: ['apps/dashboard/src/**/*.{ts,tsx}'],
    plugins: { 'react-hooks': reactHooks },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
      '@typescript-eslint/no-import-type-side-effects': 'error',
      'no-restricted-imports': ['error', { patterns: [{ regex: '^(#|node:)', allowTypeImports: true }] }],
      'no-restricted-syntax': [
        'error',
        {
          selector: ':matches(Identifier, JSXIdentifier)[name=/(inner|outer|adjacent)html|srcdoc/i]',
          message: 'What agents and users wrote is only ever text.',
        },
      ],
    },
  },
  { files: ['**/*.spec.ts', 'test/**'], rules: { '@typescript-eslint/explicit-function-return-type': 'off' } },
  {
    files: ['**/*.{js,mjs,cjs}'],
    extends: [tseslint.configs.disableTypeChecked],
    rules: { '@typescript-eslint/explicit-function-return-type': 'off' },
  },
);
