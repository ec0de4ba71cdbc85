import { parseSync, Visitor } from 'rolldown/utils';

/**
 * In Node 20, `{ ...task, state }` gives each object a hidden class of its own if the field is new. That takes ten
 * times as long, and slows all code that then reads the object. With any spread before it, V8 copies the usual way.
 */
export function withSteadyShapes(code) {
  const starts = [];
  const visitor = new Visitor({
    ObjectExpression({ properties: [first, second] }) {
      if (second && first.type === 'SpreadElement') starts.push(first.start);
    },
  });
  visitor.visit(parseSync('chunk.js', code).program);
  starts.sort((a, b) => a - b);
  return [0, ...starts].map((start, nth) => code.slice(start, starts[nth])).join('...null, ');
}

/** Comes after the removal of dead code, which would take the spread out again. */
export const steadyShapes = {
  name: 'steady-shapes',
  generateBundle(_options, files) {
    for (const file of Object.values(files)) if (file.type === 'chunk') file.code = withSteadyShapes(file.code);
  },
};
