import { resolve } from 'node:path';
import { z } from 'zod';
import { IDENTIFIER, IDENTIFIER_RULE } from '#contracts';
import type { Agent } from '#sdk';
import { endpointFields } from '../fields/endpoint.js';
import { programFields } from '../fields/environment.js';
import { timeoutField } from '../outside/timeout.js';

const timeout = timeoutField.optional();
const program = z.strictObject({ ...programFields.shape, cwd: z.string().min(1).optional(), timeout });
const endpoint = endpointFields.extend({ timeout });

/** A union would only say that neither kind fits. */
const server = z.looseObject({}, 'must have a command or a url').transform((written, ctx) => {
  if (!('url' in written || 'command' in written)) {
    ctx.addIssue('must have a command or a url');
    return z.NEVER;
  }
  const { data, error } = ('url' in written ? endpoint : program).safeParse(written);
  for (const issue of error?.issues ?? []) ctx.addIssue({ ...issue });
  return data ?? z.NEVER;
});

export const toolsField = z
  .record(z.string().regex(IDENTIFIER), server, {
    error: ({ code }) =>
      code === 'invalid_key'
        ? IDENTIFIER_RULE
        : 'must name each server, as in { files: { command: [node, files.js] } }',
  })
  .optional();

/** A server's program starts in the folder of the file that names it. */
export function withToolsIn(folder: string, agent: Agent): Agent {
  if (!agent.tools) return agent;
  const placed = Object.entries(agent.tools).map(
    ([name, one]) => [name, 'command' in one ? { ...one, cwd: resolve(folder, one.cwd ?? '.') } : one] as const,
  );
  return { ...agent, tools: Object.fromEntries(placed) };
}
