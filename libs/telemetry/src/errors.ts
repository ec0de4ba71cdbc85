import { Refusal } from '#contracts';

const WORD = /^[\w.-]{1,64}$/;
/** Only one that names a place in a file. */
const FRAME = /^ {4}at (?=.*(?:[/\\]|node:))(.+:\d+:\d+\)?)$/;
/** Their messages quote what they could not read. */
const QUOTING = ['SyntaxError', 'ZodError'];

const word = (text: unknown): string | undefined => (typeof text === 'string' && WORD.test(text) ? text : undefined);

/** What kind of error it is, in one word: its code, or else its name. */
export function errorType(error: unknown): string {
  const { code, name } = Object(error) as Record<string, unknown>;
  return word(code) ?? word(name) ?? 'Error';
}

/** Whether the mesh's own error may quote a payload. Only an outage is refused without a look at what was sent. */
export const mayQuote = (error: unknown): boolean =>
  error instanceof Refusal ? !error.temporary : !(error instanceof Error) || QUOTING.includes(error.name);

interface LoggedError {
  type: string;
  message?: string;
  stack: string[];
}

/** Never its other fields or its cause, where libraries put a command's arguments or a request's body. */
export function loggedError(error: unknown, withMessage: boolean): LoggedError {
  const { message = error, stack } = Object(error) as Record<string, unknown>;
  const text = typeof message === 'string' ? message : undefined;
  // The stack begins with the message, whose own lines may look like frames. It may have been reworded since.
  const lines = typeof stack === 'string' ? stack.replace(text ?? '', '').split('\n') : [];
  return {
    type: errorType(error),
    message: withMessage ? text : undefined,
    stack: lines.flatMap((line) => FRAME.exec(line)?.[1] ?? []),
  };
}
