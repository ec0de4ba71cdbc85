import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { defineAgent } from 'handbrain';
import { z } from 'zod';

/** The names of the dependencies under each licence. */
export type Licences = Record<string, string[]>;

const manifest = z.object({
  license: z.string().optional().catch(undefined),
  dependencies: z.record(z.string(), z.unknown()).catch({}),
});

async function manifestIn(folder: string): Promise<z.infer<typeof manifest> | undefined> {
  const file = join(folder, 'package.json');
  if (!existsSync(file)) return undefined;
  try {
    return manifest.parse(JSON.parse(new TextDecoder().decode(await readFile(file))));
  } catch (error) {
    throw Object.assign(new Error(`${file}: ${(error as Error).message}`), { retryable: false });
  }
}

async function licencesIn(folder: string): Promise<Licences> {
  const licences = new Map<string, string[]>();
  for (const name of Object.keys((await manifestIn(folder))?.dependencies ?? {})) {
    const licence = (await manifestIn(join(folder, 'node_modules', name)))?.license ?? 'unknown';
    licences.set(licence, [...(licences.get(licence) ?? []), name]);
  }
  return Object.fromEntries(licences);
}

export default defineAgent({
  agent_id: 'licence-reader',
  capabilities: [
    {
      name: 'read_licences',
      input_schema: z.object({ folder: z.string() }),
      async run({ folder }, ctx) {
        const licences = await ctx.step('read', () => licencesIn(folder));
        const open_questions = licences.unknown?.map(
          (name) => `Which licence has ${name}? It is not installed, or names none.`,
        );
        return { result: licences, open_questions };
      },
    },
  ],
});
