import type { Definition } from '../definitions/check.js';
import { isAdapterFile, readDocuments, type Source } from '../definitions/documents.js';

/** Refuses faulty definitions, before anything is started for them. */
export async function sortFiles(files: string[]): Promise<{ agentFiles: string[]; definitions: Definition[] }> {
  const agentFiles: string[] = [];
  const sources: Source[] = [];
  for (const file of files) {
    const documents = /\.(ya?ml|json)$/i.test(file) ? await readDocuments(file) : undefined;
    if (!documents || isAdapterFile(documents)) agentFiles.push(file);
    else if (documents.length === 0) throw new Error(`${file} is empty`);
    else sources.push(...documents);
  }
  if (sources.length === 0) return { agentFiles, definitions: [] };
  const { checkDocuments } = await import('../definitions/check.js');
  return { agentFiles, definitions: checkDocuments(sources) };
}
