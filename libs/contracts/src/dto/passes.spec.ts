import { expect, test } from '@jest/globals';
import { validateSync } from 'class-validator';
import { fieldsOf, type Dto } from './declared.js';
import * as all from './index.js';
import { passes } from './passes.js';

const VALUES = [undefined, '', 'a', 'two words', '2h', 'auto', -1, 0, 1.5, 3, true, [], ['a'], ['a', 1], {}, [{}]];
const dtos = Object.entries(all).filter(([name]) => name.endsWith('Dto')) as [string, Dto<object>][];

test.each(dtos)('%s passes just what class-validator finds no fault in', (_, dto) => {
  const isSound = (fields: object) =>
    validateSync(Object.assign(new dto(), fields), { forbidUnknownValues: false, stopAtFirstError: true }).length === 0;
  for (const name of fieldsOf(dto).keys()) {
    const verdicts = (judge: (fields: Record<string, unknown>) => boolean) => ({
      [name]: VALUES.map((value) => judge({ [name]: value })),
    });
    expect(verdicts((fields) => passes(dto, fields))).toEqual(verdicts(isSound));
  }
});
