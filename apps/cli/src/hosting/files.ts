import { readDefinitions, type Definition } from '../definitions.js';

interface SortedFiles {
  agentFiles: string[];
  definitions: { file: string; definition: Definition }[];
}

/** Files of teams and rates share their extensions with adapter files, so they are told apart by content. */
export async function sortFiles(files: string[]): Promise<SortedFiles> {
  const sorted: SortedFiles = { agentFiles: [], definitions: [] };
  for (const file of files) {
    const definitions = /\.(ya?ml|json)$/i.test(file) ? await readDefinitions(file) : [];
    if (definitions.length === 0) sorted.agentFiles.push(file);
    sorted.definitions.push(...definitions.map((definition) => ({ file, definition })));
  }
  const [first, second] = sorted.definitions.filter(({ definition }) => 'rates' in definition);
  if (first && second) throw new Error(`The rates in ${second.file} would replace those in ${first.file}. Join them`);
  return sorted;
}
