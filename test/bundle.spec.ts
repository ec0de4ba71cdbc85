import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { CHECKOUT } from './support/up.js';

const node = (code: string) =>
  execFileSync(process.execPath, ['--allow-natives-syntax', '--input-type=module', '-e', code], {
    cwd: CHECKOUT,
    encoding: 'utf8',
  });

test('the bundle gives objects that are made alike one hidden class, and the same fields', () => {
  const source = `
    const text = '🙂 { ...a, b }';
    const make = ({ ...base }, n) => ({ ...base, inner: { ...base, n }, text });
    const made = Array.from({ length: 100 }, (_, n) => make({ id: 1 }, n));`;
  const built = node(`
    import { withSteadyShapes } from './scripts/steady-shapes.js';
    console.log(withSteadyShapes(${JSON.stringify(source)}));`);
  const output = node(`${built}; console.log(JSON.stringify([%HaveSameMap(made[98], made[99]), made[99]]))`);
  expect(output).toBe('[true,{"id":1,"inner":{"id":1,"n":99},"text":"🙂 { ...a, b }"}]\n');
});
