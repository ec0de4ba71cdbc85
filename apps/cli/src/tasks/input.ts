import { readText } from '../files/read-text.js';

// The four ways to give a task its input.

export interface InputOptions {
  input?: string;
  inputFile?: string;
  text?: string;
  textFile?: string;
}

function parseJson(text: string, source: string, textOption: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`${source} is not JSON: ${(cause as Error).message}. For plain text, use ${textOption}`, { cause });
  }
}

export async function inputOf({ input, inputFile, text, textFile }: InputOptions): Promise<unknown> {
  if (input !== undefined) return parseJson(input, '--input', '--text');
  if (inputFile !== undefined) return parseJson(await readText(inputFile), `--input-file ${inputFile}`, '--text-file');
  return textFile === undefined ? text : readText(textFile);
}
