import { defineAgent, type Judgement, type ReviewInput } from 'handbrain';
import { z } from 'zod';
import { faultOf, link, linksIn, type Link } from './markdown.js';

export interface LinkReport {
  checked: number;
  broken: (Link & { fault: string })[];
}

async function brokenAmong(folder: string, links: Link[]): Promise<LinkReport['broken']> {
  const broken: LinkReport['broken'] = [];
  for (const one of links) {
    const fault = await faultOf(folder, one);
    if (fault) broken.push({ ...one, fault });
  }
  return broken;
}

const finder = defineAgent({
  agent_id: 'link-finder',
  capabilities: [
    {
      name: 'find_links',
      input_schema: z.object({ folder: z.string() }),
      run: async ({ folder }, ctx) => ({ result: { links: await ctx.step('find', () => linksIn(folder)) } }),
    },
  ],
});

const checker = defineAgent({
  agent_id: 'link-checker',
  capabilities: [
    {
      name: 'check_links',
      input_schema: z.object({ folder: z.string(), links: z.array(link) }),
      async run({ folder, links }, ctx): Promise<{ result: LinkReport }> {
        return { result: { checked: links.length, broken: await ctx.step('check', () => brokenAmong(folder, links)) } };
      },
    },
  ],
});

/** Lets no false alarm through: it follows each link of the report again. */
const reviewer = defineAgent({
  agent_id: 'link-reviewer',
  capabilities: [
    {
      name: 'review',
      async run({ task, output }: ReviewInput<LinkReport, { folder: string }>, ctx): Promise<{ result: Judgement }> {
        const { broken } = output.result;
        const still = await ctx.step('check', () => brokenAmong(task.input.folder, broken));
        if (still.length === broken.length) return { result: { decision: 'accept' } };
        const reason = `Only ${still.length} of the ${broken.length} links in the report are broken`;
        return { result: { decision: 'rework', reason } };
      },
    },
  ],
});

export default [finder, checker, reviewer];
