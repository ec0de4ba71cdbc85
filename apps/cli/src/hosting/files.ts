import type { Definition } from '../definitions/check.js';
import type { Source } from '../definitions/documents.js';

const isData = (file: string): boolean => /\.(ya?ml|json)$/i.test(file);

/** Refuses faulty definitions, before anything is started for them. */
export async function sortFiles(files: string[]): Promise<{ agentFiles: string[]; definitions: Definition[] }> {
  if (!files.some(isData)) return { agentFiles: files, definitions: [] };
  const { isAdapterFile, readDocuments } = await import('../definitions/documents.js');
  const agentFiles: string[] = [];
  const sources: Source[] = [];
  for (const file of files) {
    const documents = isData(file) ? await readDocuments(file) : undefined;
    if (!documents || isAdapterFile(documents)) agentFiles.push(file);
    else if (documents.length === 0) throw new Error(`${file} is empty`);
    else sources.push(...documents);
  }
  if (sources.length === 0) return { agentFiles, definitions: [] };
  const { checkDocuments } = await import('../definitions/check.js');
  return { agentFiles, definitions: checkDocuments(sources) };
}
