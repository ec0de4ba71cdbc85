import type { Command } from 'commander';
import { wholeNumber } from '../commands/arguments.js';
import { daily, type DailyOptions } from '../commands/daily.js';
import { connect } from '../connection.js';
import { safeJson } from '../terminal/text.js';
import { toFile, toStdout } from './output.js';

interface GetOptions extends DailyOptions {
  artifactVersion?: number;
  out?: string;
}

export function addGet(artifacts: Command): void {
  daily(artifacts, 'get', {
    description: "Read an artifact, by its reference or by a task's name for it",
    json: 'its reference, media type, size and digest, and not its bytes,',
    notes: 'A terminal is shown only text, without control characters. A pipe or a file gets the exact bytes.',
    examples: ['ctx-store://uploads/ADDRESS --out scan.pdf', 'TASK report.md --artifact-version 1'],
  })
    .argument('<ref-or-task>', "a ctx-store:// reference, or a task's id")
    .argument('[name]', "the task's name for the artifact")
    .option('--artifact-version <n>', 'which version under that name (default: the latest)', wholeNumber)
    .option('--out <file>', 'write to this file, which appears only once it is whole and checked')
    .action(async (first: string, name: string | undefined, options: GetOptions) => {
      const { artifactVersion: version, out = '-' } = options;
      if (first.includes('://') !== (name === undefined))
        throw new Error("Give a ctx-store:// reference alone, or a task's id and the artifact's name");
      if (name === undefined && version !== undefined)
        throw new Error('--artifact-version goes with a task and a name. A reference has only one version');
      const client = await connect(options.data);
      const artifact = await client.artifacts.get(name === undefined ? first : { task_id: first, name, version });
      if (out !== '-') await toFile(artifact.stream(), out);
      else if (!options.json) await toStdout(artifact.stream());
      if (options.json) console.log(safeJson(artifact, 2));
    });
}
