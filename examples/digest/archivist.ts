import { defineAgent } from 'handbrain';
import { z } from 'zod';
import { publish } from './documents/digest-file.js';
import { renderHeader, renderOmission, renderSummary } from './documents/render.js';
import { entry, factsIn, finding, folderIn } from './shapes.js';

export default defineAgent({
  agent_id: 'archivist',
  capabilities: [
    {
      name: 'store_digest',
      description: 'Writes accepted summaries to a Markdown file, and returns its text',
      input_schema: z.object({ out: z.string(), entries: z.array(entry) }),
      output_schema: z.string(),
      async run({ out, entries }, ctx) {
        // The summaries are not in the input. The mesh hands them down once they are accepted, each with its doubts.
        const facts = factsIn(ctx.handoff);
        const rendered = entries.map(({ path, from, omission }) =>
          omission ? renderOmission(path, omission) : renderSummary(path, finding.parse(facts.get(from))),
        );
        const text = renderHeader(folderIn(ctx.handoff)) + rendered.join('');
        await ctx.step('publish', ({ idempotency_key }) => publish(out, text, idempotency_key));
        return { result: text };
      },
    },
  ],
});
