import { expect, test } from '@jest/globals';
import { traceIn } from './trace.js';

const IDS = `${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
const traceparent = `00-${IDS}`;

test('a context keeps its two fields and no other, also from a later version', () => {
  expect(traceIn({ traceparent, tracestate: 'a=1', baggage: 'b=2' })).toEqual({ traceparent, tracestate: 'a=1' });
  expect(traceIn({ traceparent: `01-${IDS}-${'more'.repeat(1000)}` })).toEqual({ traceparent });
});

test.each([
  `ff-${IDS}`,
  `00-${IDS}-more`,
  `00-${IDS}\n`,
  traceparent.toUpperCase(),
  traceparent.replaceAll('b', '0'),
  [traceparent],
  7,
])('the traceparent %j is ignored', (traceparent) =>
  expect(traceIn({ traceparent, tracestate: 'a=1' })).toBeUndefined(),
);

test('a tracestate that is too long, or no line of text, is left out', () => {
  for (const tracestate of [`a=${'1'.repeat(511)}`, 'a=1\r\nb: 2', 'a=é', '', {}])
    expect(traceIn({ traceparent, tracestate })).toEqual({ traceparent });
  expect([null, undefined, traceparent].map(traceIn)).toEqual([undefined, undefined, undefined]);
});
