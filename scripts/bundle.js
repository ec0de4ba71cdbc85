// Joins what tsc compiled, and the packages that it imports, into a few files. Node takes far longer to find and
// link that many modules than to run them. Also builds the dashboard.
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';
import { build as buildPage } from 'vite';
import { steadyShapes } from './steady-shapes.js';

const root = fileURLToPath(new URL('..', import.meta.url));

/** Loaded on demand and seldom. jiti also reads its own files. */
const LEFT_OUT = /^(jiti|execa|undici|@(aws-sdk|a2a-js|ai-sdk|modelcontextprotocol)\/.*)$/;

const ES_BUILDS = {
  'class-validator': 'class-validator/esm2015/index.js',
  'rxjs/operators': join(root, 'node_modules/rxjs/dist/esm/operators/index.js'),
  rxjs$: join(root, 'node_modules/rxjs/dist/esm/index.js'),
};

/** Nest's files only define things, though its packages do not say so. These two entries load reflect-metadata. */
const NEST_PARTS = /\/node_modules\/@nestjs\/(?!(common|core)\/index\.js$)/;

const isInPackage = (file = '') => file.includes('/node_modules/');

/** So that a stack trace says `gateway`, and not `src`. */
function chunkFileName({ name, facadeModuleId, moduleIds }) {
  const project = /([^/]+)\/src\/index\.js$/.exec(facadeModuleId ?? moduleIds.at(-1) ?? '')?.[1];
  return `${project ?? name}-[hash].js`;
}

/** The terms of each package in the bundle, which go wherever its code goes. */
const licences = {
  name: 'licences',
  generateBundle(_options, files) {
    const modules = Object.values(files).flatMap(({ moduleIds = [] }) => moduleIds);
    const folders = new Set(modules.flatMap((file) => /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
    const notices = [...folders].map((folder) => {
      const read = (file) => readFileSync(join(folder, file), 'utf8').trim();
      const { name, version, license } = JSON.parse(read('package.json'));
      const terms = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
      return [`${name} ${version} (${license})`, ...terms.map(read)].join('\n\n');
    });
    const source = `${[...new Set(notices)].sort().join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
    this.emitFile({ type: 'asset', fileName: 'LICENSES.txt', source });
  },
};

// First, as the age of `main.js` tells whether both are up to date. Jest's NODE_ENV would give React's debug build.
process.env.NODE_ENV = 'production';
await buildPage({ root: join(root, 'apps/dashboard'), configLoader: 'native', logLevel: 'warn' });

await build({
  cwd: root,
  input: {
    main: 'dist/apps/cli/src/main.js',
    'thread-main': 'dist/apps/cli/src/hosting/thread-main.js',
    'worker-main': 'dist/apps/cli/src/hosting/worker-main.js',
    // So an agent that imports `handbrain` gets the same classes as its worker.
    sdk: 'dist/libs/sdk/src/index.js',
    testing: 'dist/libs/testing/src/index.js',
  },
  platform: 'node',
  tsconfig: false,
  // What is unused drops out of their ES builds, unless Nest's ValidationPipe asks for all the validators.
  resolve: { alias: ES_BUILDS },
  treeshake: { moduleSideEffects: [{ test: NEST_PARTS, sideEffects: false }] },
  external: (name, importer) => LEFT_OUT.test(name) || (name === 'class-validator' && isInPackage(importer)),
  onLog(level, log, report) {
    // Nest names optional packages, such as the other transports' clients. Any other warning fails the build.
    if (log.code === 'UNRESOLVED_IMPORT' && log.id?.includes('node_modules/@nestjs/')) return;
    report(level === 'warn' ? 'error' : level, log);
  },
  checks: { pluginTimings: false },
  plugins: [steadyShapes, licences],
  output: {
    dir: 'dist/bundle',
    cleanDir: true,
    chunkFileNames: chunkFileName,
    // Decorators need reflect-metadata to have run first, and OpenAPI names its schemas after classes.
    strictExecutionOrder: true,
    keepNames: true,
    comments: { jsdoc: false, annotation: false },
  },
});
chmodSync(join(root, 'dist/bundle/main.js'), 0o755);
