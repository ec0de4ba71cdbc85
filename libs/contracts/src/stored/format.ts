/** The version of stored records. In 1 none was packed. */
export const FORMAT = 2;

/** The version of messages between services. It rises apart from the other, so that storage can change under old workers. */
export const MESSAGE_FORMAT = 1;

/** A release reads its own format and older ones, and must not guess at a newer one. */
const upTo =
  (known: number) =>
  (format: number, what: string): void => {
    if (format <= known) return;
    throw new Error(`${what} has format ${format}, but this release reads up to ${known}. Upgrade Handbrain.`);
  };

export const assertReadable = upTo(FORMAT);
export const assertUnderstood = upTo(MESSAGE_FORMAT);
