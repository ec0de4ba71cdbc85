import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { defineAgent, type Draft, type Output } from 'handbrain';
import { z } from 'zod';
import licenceReader, { type Licences } from './licences.js';
import linkAgents, { type LinkReport } from './links.js';

function outputOf<Result>(draft: Draft<Result, 'accepted'>): Output<Result> {
  if (draft.state === 'accepted') return draft.output;
  // The child has had its own retries.
  throw Object.assign(new Error(draft.reason.message), { retryable: false });
}

/** Sees the team "links" as one member, and cannot reach the agents in it. */
const auditor = defineAgent({
  agent_id: 'auditor',
  capabilities: [
    {
      name: 'audit',
      input_schema: z.object({ folder: z.string() }),
      async run({ folder }, ctx) {
        const input = await ctx.step('locate', async () => {
          if ((await stat(folder).catch(() => undefined))?.isDirectory()) return { folder: resolve(folder) };
          throw Object.assign(new Error(`${folder} is not a folder`), { retryable: false });
        });
        const [links, licences] = await Promise.all([
          ctx
            .delegate<LinkReport>('links', { team: 'links', input, deliverables: ['broken'], review: 'criteria' })
            .then(outputOf),
          ctx.delegate<Licences>('licences', { agent: 'licence-reader', input, review: 'criteria' }).then(outputOf),
        ]);
        return { result: { links: links.result, licences: licences.result }, open_questions: licences.open_questions };
      },
    },
  ],
});

export default [auditor, licenceReader, ...linkAgents];
