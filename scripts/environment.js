import { runInContext } from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

/** None that fake timers replace. */
const BUILT_INS = 'Array, Boolean, Error, JSON, Map, Math, Number, Object, Promise, Reflect, Set, String, Symbol';

/** In Jest's sandbox each use of a global is a slow call out of it. A constant of the same name is found first. */
export default class extends TestEnvironment {
  async setup() {
    await super.setup();
    runInContext(`const { ${BUILT_INS} } = globalThis`, this.context);
  }
}
