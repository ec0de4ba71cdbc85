import type { Command } from 'commander';
import type { Job, Summary } from '#state';
import { DEFAULT_DATA } from '../connection.js';
import { stopSignal } from '../hosting/signals.js';
import { safeLine } from '../terminal/text.js';

interface Options {
  data?: string;
  json?: boolean;
}

const DATA = `the folder of "handbrain up" (default: HANDBRAIN_REDIS_URL if set, else ${DEFAULT_DATA})`;
const OUTSIDE = 'For your own servers, set HANDBRAIN_REDIS_URL and HANDBRAIN_ARTIFACTS as they are for state.';

const folderOf = ({ data }: Options): string | undefined =>
  data ?? (process.env.HANDBRAIN_REDIS_URL ? undefined : DEFAULT_DATA);

const newJob = (): Job => ({
  env: process.env,
  signal: stopSignal(),
  warn: (message) => console.error(`warning: ${safeLine(message)}`),
});

const chunksIn = ({ chunks }: Summary): string => `${chunks} ${chunks === 1 ? 'chunk' : 'chunks'} of artifacts`;

export function addBackupCommands(program: Command): void {
  program
    .command('backup')
    .description("Write all of a mesh's facts and artifacts to a file, while it works or is stopped")
    .argument('<file>', 'the file, which appears once it is whole; - is stdout')
    .option('--data <dir>', DATA)
    .option('--json', 'print what was done as JSON')
    .addHelpText('after', `\n${OUTSIDE}\n\nExample:\n  handbrain backup mesh.backup.gz`)
    .action(async (file: string, options: Options) => {
      const [{ backUp }, { writeTo }, { fromFolder }] = await load();
      const done = await writeTo(file, (stream) => {
        const [job, folder] = [newJob(), folderOf(options)];
        return folder === undefined ? backUp(stream, job) : fromFolder(folder, job, (on) => backUp(stream, on));
      });
      const text = `Backed up the mesh as of ${done.created_at}, with ${chunksIn(done)} from ${done.artifacts}`;
      (file === '-' ? console.error : console.log)(options.json ? JSON.stringify(done) : safeLine(text));
    });

  program
    .command('restore')
    .description('Fill a new folder, or an empty Redis and store of artifacts, from a backup')
    .argument('<file>', 'what "handbrain backup" wrote; - is stdin')
    .option('--data <dir>', DATA)
    .option('--json', 'print what was done as JSON')
    .addHelpText(
      'after',
      `\n${OUTSIDE}\nStart the services afterwards, on an empty NATS.\n\nExample:\n  handbrain restore mesh.backup.gz --data restored`,
    )
    .action(async (file: string, options: Options) => {
      const [{ checkBackup, restore }, { readFrom }, { intoFolder }] = await load();
      const done = await readFrom(file, async (read) => {
        const [job, folder] = [newJob(), folderOf(options)];
        const backup = await checkBackup(read, job.signal);
        return folder === undefined ? restore(backup, job) : intoFolder(folder, job, (on) => restore(backup, on));
      });
      const text = `Restored the mesh as of ${done.created_at}, with ${chunksIn(done)} in ${done.artifacts}`;
      console.log(options.json ? JSON.stringify(done) : safeLine(text));
    });
}

const load = (): Promise<[typeof import('#state'), typeof import('./files.js'), typeof import('./folder.js')]> =>
  Promise.all([import('#state'), import('./files.js'), import('./folder.js')]);
