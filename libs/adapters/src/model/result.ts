import { z } from 'zod';
import type { JsonSchema } from '#contracts';
import { checkerFor, toJsonSchema } from '#contracts/schemas';
import type { Context, ContextPackage } from '#sdk';
import type { Children } from './children.js';
import { ownTool, type ModelTool } from './tools.js';

export const SUBMIT = 'submit';

const texts = (description: string): z.ZodOptional<z.ZodArray<z.ZodString>> =>
  z.array(z.string()).optional().describe(description);

const submission = z.strictObject({
  result: z.unknown().refine((value) => value !== undefined, 'is missing'),
  confidence: z.number().min(0).max(1).optional().describe('How likely it is to be right, from 0 to 1'),
  key_reasoning: texts('The main steps that led to it'),
  sources: texts('What it rests on'),
  open_questions: texts('What you could not settle'),
});

/** Takes a model's result, once that is one. Until then it throws what the model must mend. */
export class Result {
  taken?: ContextPackage;
  private readonly schemas: JsonSchema[];
  private readonly reminded = new Set<string>();

  constructor(
    private readonly task: Context['task'],
    outputSchema: JsonSchema | undefined,
    private readonly children: Children,
  ) {
    this.schemas = [outputSchema, task.acceptance?.schema].filter((one) => one !== undefined).map(toJsonSchema);
  }

  /** Whether text alone may not do. */
  get hasForm(): boolean {
    return this.schemas.length > 0 || (this.task.acceptance ?? this.task.deliverables) !== undefined;
  }

  get tool(): ModelTool {
    const tool = ownTool(SUBMIT, 'Ends the task with its result.', submission, (given) => this.take(given));
    // References start at the root, so what they lead to moves there.
    const { $schema, $id, $defs, definitions, ...result } = this.schemas[0] ?? { description: 'Text, or any JSON' };
    const properties = { ...(tool.schema.properties as object), result };
    return { ...tool, schema: { ...tool.schema, properties, $defs, definitions } };
  }

  /** A reply without a call. Where a schema wants more than text, the text may be its JSON. */
  takeText(text: string): void {
    this.take({ result: this.faultIn(text) === undefined ? text : jsonIn(text) });
  }

  private take(given: ContextPackage): void {
    const fault = this.faultIn(given.result);
    if (fault !== undefined) throw new Error(`The result does not meet its schema: ${fault}`);
    if (given.confidence === undefined && this.task.acceptance?.min_confidence !== undefined)
      throw new Error('The result must state its confidence');

    const { unreviewed } = this.children;
    if (unreviewed.some((name) => !this.reminded.has(name))) {
      for (const name of unreviewed) this.reminded.add(name);
      const names = unreviewed.map((name) => `"${name}"`).join(', ');
      throw new Error(`You have not accepted ${names}. Accept or rework each first, or it is canceled`);
    }
    const left = unreviewed.map((name) => `The result of the task "${name}" was never accepted`);
    this.taken = { ...given, open_questions: [...(given.open_questions ?? []), ...left] };
  }

  private faultIn(result: unknown): string | undefined {
    return this.schemas.map((schema) => checkerFor(schema)(result, 'result')).find(Boolean);
  }
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text.trim().replace(/^```(json)?|```$/g, ''));
  } catch {
    return text;
  }
}
