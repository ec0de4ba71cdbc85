import { z } from 'zod';
import { MAX_NAME_LENGTH } from '#contracts';

const isWebhookUrl = (text: string): boolean => {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url !== undefined && /^https?:$/.test(url.protocol) && url.username + url.password === '';
};

/** A2A's messages have an empty text for one that is left out. */
const orAbsent = (text: z.ZodString): z.ZodType<string | undefined> =>
  z.preprocess((given) => (given === '' ? undefined : given), text.optional());

/** Nothing in it can start another header. */
const headerValue = orAbsent(
  z
    .string()
    .max(4096)
    .regex(/^[ -~]+$/, 'must be printable ASCII, on one line'),
);

/** No message quotes a value, as any of them may be a secret. */
export const givenConfig = z.object({
  id: orAbsent(z.string().max(MAX_NAME_LENGTH)),
  url: z.string().max(2048).refine(isWebhookUrl, 'must be an http or https URL, with no user or password in it'),
  token: headerValue,
  authentication: z
    .object({
      scheme: z.string().regex(/^[\w!#$%&'*+.^`|~-]{1,64}$/, 'must be an HTTP scheme, such as Bearer'),
      credentials: headerValue,
    })
    .optional(),
  version: z.string(),
});
