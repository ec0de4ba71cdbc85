import { fileURLToPath } from 'node:url';
import { transformSync } from 'rolldown/utils';

const tsconfig = fileURLToPath(new URL('../tsconfig.base.json', import.meta.url));

/** Strips types for Jest. The build has checked them. */
export default {
  process(source, path) {
    const { code, map, errors } = transformSync(path, source, { tsconfig, target: 'es2023', sourcemap: true });
    if (errors.length > 0) throw errors[0];
    return { code, map };
  },
};
