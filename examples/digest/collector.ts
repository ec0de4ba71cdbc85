import { defineAgent } from 'handbrain';
import { z } from 'zod';
import { findDocuments } from './documents/find.js';
import { paginate } from './paging.js';
import { listing } from './shapes.js';

const request = z.object({ folder: z.string(), after: z.string().optional() });

export default defineAgent({
  agent_id: 'collector',
  capabilities: [
    {
      name: 'list_documents',
      description: 'Lists the Markdown and text files under a folder, a page at a time',
      input_schema: request,
      output_schema: listing,
      async run({ folder, after }, ctx) {
        // Files change, so whatever reads them is a step: a replay then sees what the first run saw.
        const result = await ctx.step('list', async () => {
          const [paths = [], ...rest] = paginate(await findDocuments(folder, after));
          return { paths, more: rest.length > 0 };
        });
        return { result };
      },
    },
  ],
});
