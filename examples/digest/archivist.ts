import { defineAgent } from 'handbrain';
import { z } from 'zod';
import { draftOf, publish, writeAt } from './documents/digest-file.js';
import { renderEntry, renderHeader } from './documents/render.js';
import { summary } from './shapes.js';

const acceptedSummaries = z.object({ result: z.array(summary) });

const request = z.object({
  folder: z.string(),
  out: z.string(),
  /** The siblings whose summaries make up this part, in order. */
  sections: z.array(z.string()),
  /** Documents whose quotes the editor could not have confirmed. */
  withheld: z.array(z.string()),
  offset: z.int().nonnegative(),
  last: z.boolean(),
});

// A large digest does not fit one task, so it is written in parts to a draft, and the last part publishes it.
export default defineAgent({
  agent_id: 'archivist',
  capabilities: [
    {
      name: 'store_digest',
      description: 'Writes accepted summaries to a Markdown file, and returns its length so far',
      input_schema: request,
      output_schema: z.int(),
      async run({ folder, out, sections, withheld, offset, last }, ctx) {
        // The summaries are not in the input. The mesh hands them down, and only once they are accepted.
        const facts = ctx.handoff.known_facts as { from?: string }[];
        const entries = sections
          .flatMap((name) => acceptedSummaries.parse(facts.find(({ from }) => from === name)).result)
          .map((each) => renderEntry(each, withheld.includes(each.path)));
        const text = (offset === 0 ? renderHeader(folder) : '') + entries.join('');

        // A worker can die after a step has acted and before it is stored, so both are safe to do twice.
        const draft = draftOf(out, ctx.task.root_id);
        const length = await ctx.step('write', () => writeAt(draft, offset, text));
        if (last) await ctx.step('publish', () => publish(draft, out));
        return { result: length };
      },
    },
  ],
});
