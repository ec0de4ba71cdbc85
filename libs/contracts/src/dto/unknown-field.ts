import { distance } from 'fastest-levenshtein';
import { bare, nearest, quoted } from '../common/faults.js';
import { fieldsOf, type Dto } from './declared.js';

/** Says what to write in place of a field that `dto` lacks. `meant` is the field that it is plainly a slip for. */
export function explainUnknown(name: string, dto: Dto<object>, root: Dto<object>): { message: string; meant?: string } {
  const known = [...fieldsOf(dto).keys()];
  const near = nearest(name, known);
  const isSlip = near !== undefined && distance(bare(name), bare(near)) <= Math.max(2, near.length / 3);
  const home = homeOf(name, dto, root);
  const hints = [
    near !== undefined && (isSlip || !home) && `the nearest is ${quoted(near)}`,
    home && `${quoted(name)} belongs ${home}`,
    !isSlip && !home && `known: ${known.join(', ') || 'none'}`,
  ];
  return {
    message: `unknown field ${quoted(name)} (${hints.filter(Boolean).join('; ')})`,
    meant: isSlip && !home ? near : undefined,
  };
}

/** The highest place at which the field is known: below where it stands or, failing that, anywhere. */
function homeOf(name: string, here: Dto<object>, root: Dto<object>): string | undefined {
  const places = [{ dto: root, path: '', below: root === here }];
  for (const { dto, path, below } of places) {
    for (const [key, { nested } = { nested: undefined }] of fieldsOf(dto)) {
      if (!nested) continue;
      const [inner, step] = Array.isArray(nested) ? [nested[0], `${key}[]`] : [nested, key];
      places.push({ dto: inner, path: path ? `${path}.${step}` : step, below: below || inner === here });
    }
  }
  const homes = places.filter(({ dto }) => fieldsOf(dto).has(name));
  const home = homes.find(({ below }) => below) ?? homes[0];
  return home && (home.path ? `under ${home.path}` : 'at the top level');
}
