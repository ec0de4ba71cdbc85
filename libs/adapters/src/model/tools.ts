import type { LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import { z } from 'zod';
import type { JsonSchema } from '#contracts';
import type { Context, ToolResult } from '#sdk';
import { inspect } from '../fields/declaration.js';
import { digest, naming } from './names.js';

/** What a model may call. It is told what `use` gives or throws. */
export interface ModelTool {
  name: string;
  description?: string;
  schema: JsonSchema;
  use: (args: object) => unknown;
}

/** One of the adapter's own, whose arguments it checks. */
export function ownTool<Args>(
  name: string,
  description: string,
  shape: z.ZodType<Args>,
  use: (args: Args) => unknown,
): ModelTool {
  const schema = z.toJSONSchema(shape);
  // Many models fill in what they mean to leave out.
  const isMeant = ([field, value]: [string, unknown]): boolean =>
    (value !== null && value !== '') || schema.required?.includes(field) === true;
  return {
    name,
    description,
    schema,
    use(given) {
      const args = Object.fromEntries(Object.entries(given).filter(isMeant));
      const { faults, unknown } = inspect(shape, args);
      const causes = [...unknown.map((field) => `${field}: is not a known field`), ...faults];
      if (causes.length > 0) throw new Error(causes.join('; '));
      return use(shape.parse(args));
    },
  };
}

/** The tools of the agent's MCP servers, which check their own arguments. */
export async function serverTools(ctx: Context): Promise<ModelTool[]> {
  const nameFor = naming();
  return (await ctx.tools.list()).map(({ name, description, input_schema }) => ({
    name: callable(name),
    description,
    schema: input_schema,
    async use(args) {
      const result = await ctx.tools.call(nameFor(callable(name), args), name, args);
      if (result.is_error) throw new Error(textOf(result));
      return textOf(result);
    },
  }));
}

/** Providers take only 64 of these characters. The digest keeps apart the names that lose something. */
function callable(name: string): string {
  const plain = name.replace(':', '__');
  if (/^[\w-]{1,64}$/.test(plain) && !/__|_:/.test(name)) return plain;
  return `${plain.replace(/[^\w-]/g, '_').slice(0, 55)}_${digest(name).slice(0, 8)}`;
}

function textOf({ text, data, content }: ToolResult): string {
  const others = (content as { type: string }[]).filter(({ type }) => type !== 'text').map(({ type }) => type);
  const lines = [text || JSON.stringify(data), others.length > 0 && `[Not shown: ${others.join(', ')}]`];
  return lines.filter(Boolean).join('\n') || 'It gave no output.';
}

export function declare({ name, description, schema }: ModelTool): LanguageModelV3FunctionTool {
  const { $schema, ...inputSchema } = schema;
  return { type: 'function', name, description, inputSchema };
}
