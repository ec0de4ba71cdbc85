import { z } from 'zod';
import { filledIn, secret } from './environment.js';

// How a file names something that is called over HTTP.

export const httpUrl = filledIn.pipe(
  z
    .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL', abort: true })
    .refine(
      (url) => !new URL(url).username && !new URL(url).password,
      'may not hold a login: give an Authorization header',
    ),
);

export const endpointFields = z.strictObject({
  url: httpUrl,
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/),
      secret.pipe(z.string().regex(/^[\t -~]*$/, 'must be one line of ASCII text')),
    )
    .default({}),
});

/** An endpoint's fields, or just its URL. */
export const orUrl = <T>(fields: z.ZodType<T>): z.ZodType<T> =>
  z.preprocess((value) => (typeof value === 'string' ? { url: value } : value), fields);
