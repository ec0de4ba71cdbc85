import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CompilerState, Extractor, ExtractorConfig } from '@microsoft/api-extractor';

const { name, exports } = JSON.parse(readFileSync('package.json', 'utf8'));
const entries = Object.entries(exports).filter(([, { types }]) => types);
const files = entries.map(([, { types }]) => resolve(types));

function configOf([path, { types }], folder) {
  return ExtractorConfig.prepare({
    packageJsonFullPath: resolve('package.json'),
    configObject: {
      projectFolder: resolve('.'),
      mainEntryPointFilePath: resolve(types),
      newlineKind: 'lf',
      compiler: {
        overrideTsconfig: { files, compilerOptions: { module: 'nodenext', types: ['node'], skipLibCheck: true } },
      },
      apiReport: {
        enabled: true,
        reportFileName: join(name, path).replaceAll('/', '-'),
        reportFolder: folder,
        reportTempFolder: folder,
        // A type that has no exported name is promised all the same, if an export leads to it.
        includeForgottenExports: true,
      },
      messages: { compilerMessageReporting: { default: { logLevel: 'error' } } },
    },
  });
}

/** Prints only what went wrong. */
function messageCallback(message) {
  message.handled = message.logLevel === 'info';
}

/** Writes a report for each entry of the package, from the declarations that its users get. */
export function reportExports(folder) {
  const configs = entries.map((entry) => configOf(entry, folder));
  const compilerState = CompilerState.create(configs[0], { additionalEntryPoints: files });
  for (const config of configs) {
    const { succeeded } = Extractor.invoke(config, { compilerState, localBuild: true, messageCallback });
    if (!succeeded) throw new Error(`Cannot report on ${config.mainEntryPointFilePath}`);
    // These only say which declarations have a comment, and writing one is no change of the surface.
    const report = readFileSync(config.reportFilePath, 'utf8').replaceAll(
      /^ *\/\/ (@public|\(undocumented|\(No @).*\n/gm,
      '',
    );
    writeFileSync(config.reportFilePath, report);
  }
}
