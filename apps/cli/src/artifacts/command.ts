import type { Command } from 'commander';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { connect } from '../connection.js';
import { table } from '../terminal/table.js';
import { addGet } from './get.js';
import { addPut } from './put.js';

const HEADINGS = ['NAME', 'VERSION', 'BYTES', 'MEDIA TYPE', 'CREATED'];

export function addArtifacts(program: Command): void {
  const artifacts = daily(program, 'artifacts', {
    description: "List a task's artifacts, read one, or store a file",
    json: 'the list, with references and digests,',
    examples: ['TASK', 'get TASK report.md', 'put scan.pdf --media-type application/pdf'],
  })
    .argument('<task>', "the task's id")
    .action(async (taskId: string, options: DailyOptions) => {
      const client = await connect(options.data);
      const { artifacts: items } = await client.get(taskId);
      const rows = items.map((one) => [one.name, one.version, one.size, one.media_type, one.created_at].map(String));
      print(options, { items }, rows.length > 0 ? table([HEADINGS, ...rows]) : 'The task has no artifacts.');
    });
  addGet(artifacts);
  addPut(artifacts);
}
