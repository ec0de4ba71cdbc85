import { join } from 'node:path';
import { defineAgent, type Agent, type Context, type ContextPackage } from 'handbrain';
import { z } from 'zod';
import { keySentences } from './documents/rank.js';
import { readProse } from './documents/read.js';
import { split } from './documents/split.js';
import { factsIn, folderIn, summary, type Finding, type Summary } from './shapes.js';

const DOUBTFUL_BELOW = 0.25;

// They stand in for two models, and differ only in what they declare. The mesh offers neither anything else.
export default [summarizer('en', 800), summarizer('zh', 2000)];

function summarizer(language: string, limit: number): Agent {
  return defineAgent({
    agent_id: `summarizer-${language}`,
    capabilities: [
      {
        name: 'summarize',
        description: 'Quotes the most central sentences of a text',
        input_schema: z.string(),
        output_schema: summary,
        constraints: { supported_languages: [language], max_input_tokens: limit },
        run(text, ctx) {
          if (ctx.feedback) return readAgain(ctx, ctx.feedback, limit);
          const { quotes, whole } = keySentences(text);
          // A long document's text is the quotes of its parts, which must not make it look surer than they were.
          const parts = [...factsIn(ctx.handoff).values()].flatMap(({ confidence }) => confidence ?? []);
          return weigh(quotes, parts.length > 0 ? parts.reduce((a, b) => a + b) / parts.length : whole);
        },
      },
    ],
  });
}

/** A doubt is no failure. It is handed up with the result, for those who use it to weigh. */
function weigh(quotes: string[], whole: number): Finding {
  const percent = Math.round(whole * 100);
  return {
    result: { quotes },
    confidence: percent / 100,
    key_reasoning: [`Whole sentences are ${percent}% of its passages, and the others are fragments.`],
    open_questions: whole < DOUBTFUL_BELOW ? ['Do the quotes stand for a text that is mostly fragments?'] : [],
  };
}

/** Rework keeps the task's input, which the source no longer bears out. The task's scope is the source's path. */
async function readAgain(ctx: Context, feedback: string, limit: number): Promise<ContextPackage<Summary>> {
  const file = join(folderIn(ctx.handoff), z.string().parse(ctx.handoff.scope));
  const { text, problem } = await ctx.step('read', () => readProse(file));
  if (problem) return { result: { quotes: [], problem } };

  const [start = '', ...unread] = split(text, limit);
  const { quotes, whole } = keySentences(start);
  const finding = weigh(quotes, whole);
  finding.key_reasoning.push(`Read again after this feedback: ${feedback}`);
  if (unread.length > 0) {
    finding.confidence = whole / (1 + unread.length);
    finding.open_questions.push(`Only the first of its ${1 + unread.length} parts was read again. Is that enough?`);
  }
  return finding;
}
