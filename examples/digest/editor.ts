import { resolve } from 'node:path';
import { defineAgent, type Context, type Draft, type Output } from 'handbrain';
import { z } from 'zod';
import { assertReplaceable } from './documents/digest-file.js';
import { paginate } from './paging.js';
import { PermanentError, type Listing, type Objection, type Summary } from './shapes.js';

const MIN_SECTIONS = 4;
const MAX_SECTION_DOCUMENTS = 20;
const MAX_REWORKS = 2;
const MAX_REASON_LENGTH = 4000;

/** Some documents that one summarizer has done, and the editor has accepted. */
interface Section {
  name: string;
  output: Output<Summary[]>;
  /** Documents to which the checker still objected after the last rework. */
  withheld: string[];
}

const request = z.object({ folder: z.string().min(1), out: z.string().min(1).default('digest.md') });

export default defineAgent({
  agent_id: 'editor',
  capabilities: [
    {
      name: 'digest',
      description: 'Writes a digest of checked quotes from a folder of Markdown and text files',
      input_schema: request,
      output_schema: z.object({ file: z.string(), documents: z.int(), quotes: z.int() }),
      async run(input, ctx) {
        const { folder, out } = await ctx.step('locate', async () => {
          await assertReplaceable(resolve(input.out));
          return { folder: resolve(input.folder), out: resolve(input.out) };
        });

        const paths = await collect(ctx, folder);
        if (paths.length === 0) throw new PermanentError(`${folder} holds no Markdown or text files`);
        await ctx.emit(`Documents found: ${paths.length}`);

        const sections = await Promise.all(divide(paths).map((some, i) => review(ctx, folder, some, i + 1)));
        const checked = sections.flatMap(({ output, withheld }) =>
          output.result.filter(({ path, problem }) => !problem && !withheld.includes(path)),
        );
        const questions = openQuestions(sections);
        if (checked.length === 0) throw new PermanentError(`There is nothing to digest. ${String(questions[0])}`);

        await archive(ctx, folder, out, sections);
        return {
          result: { file: out, documents: checked.length, quotes: checked.flatMap(({ quotes }) => quotes).length },
          confidence: checked.length / paths.length,
          key_reasoning: ['Every quote was found in its source', 'Confidence is the share of documents in the digest'],
          sources: [folder],
          open_questions: questions,
        };
      },
    },
  ],
});

async function collect(ctx: Context, folder: string): Promise<string[]> {
  const paths: string[] = [];
  for (let page = 1, more = true; more; page++) {
    const input = { folder, after: paths.at(-1) };
    const listing = await accept(await ctx.delegate<Listing>(`collect-${page}`, { agent: 'collector', input }));
    paths.push(...listing.paths);
    more = listing.more;
  }
  return paths;
}

function divide(paths: string[]): string[][] {
  const size = Math.min(Math.ceil(paths.length / MIN_SECTIONS), MAX_SECTION_DOCUMENTS);
  return Array.from({ length: Math.ceil(paths.length / size) }, (_, i) => paths.slice(i * size, (i + 1) * size));
}

/** Has a section summarized and checked, and sends it back while the checker objects. */
async function review(ctx: Context, folder: string, paths: string[], number: number): Promise<Section> {
  const name = `summarize-${number}`;
  let draft = await ctx.delegate<Summary[]>(name, { agent: 'summarizer', input: { folder, paths } });
  for (let reworks = 0; ; reworks++) {
    const output = outputOf(draft);
    const check = reworks === 0 ? `check-${number}` : `recheck-${number}.${reworks}`;
    const input = { folder, summaries: output.result };
    const objections = await accept(await ctx.delegate<Objection[]>(check, { agent: 'checker', input }));
    if (objections.length === 0 || reworks === MAX_REWORKS) {
      await draft.accept();
      return { name, output, withheld: objections.map(({ path }) => path) };
    }
    const reasons = objections.map(({ path, reason }) => `${path} ${reason}`);
    draft = await draft.rework(reasons.join('\n').slice(0, MAX_REASON_LENGTH));
  }
}

async function archive(ctx: Context, folder: string, out: string, sections: Section[]): Promise<void> {
  const parts = paginate(sections);
  let offset = 0;
  for (const [i, part] of parts.entries()) {
    const names = part.map(({ name }) => name);
    const withheld = part.flatMap((section) => section.withheld);
    const input = { folder, out, sections: names, withheld, offset, last: i === parts.length - 1 };
    offset = await accept(
      await ctx.delegate<number>(`archive-${i + 1}`, { agent: 'archivist', input, depends_on: names }),
    );
  }
}

function openQuestions(sections: Section[]): unknown[] {
  const all = sections.flatMap(({ output, withheld }) => [
    ...output.open_questions,
    ...withheld.map((path) => `${path} was left out: it kept changing while its quotes were checked`),
  ]);
  const [shown = []] = paginate(all);
  return shown.length === all.length ? all : [...shown, `The digest names ${all.length - shown.length} more`];
}

/** The mesh has already retried a child that comes back failed, so the editor gives up too. */
function outputOf<Result>(draft: Draft<Result>): Output<Result> {
  if (draft.state !== 'submitted') throw new PermanentError(draft.reason.message);
  return draft.output;
}

async function accept<Result>(draft: Draft<Result>): Promise<Result> {
  const { result } = outputOf(draft);
  await draft.accept();
  return result;
}
