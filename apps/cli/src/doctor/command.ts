import type { Command } from 'commander';
import { DEFAULT_DATA } from '../connection.js';
import { colorsFor } from '../terminal/style.js';
import { safeJson } from '../terminal/text.js';

const URLS = ['HANDBRAIN_URL', 'HANDBRAIN_NATS_URL', 'HANDBRAIN_REDIS_URL'];

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('Check versions, fsync, eviction, replicas, disk and credentials, and say how to mend each')
    .option(
      '--data <dir>',
      `the folder of "handbrain up" (default: the URLs below if any is set, else ${DEFAULT_DATA})`,
    )
    .option('--json', 'print the findings as JSON')
    .addHelpText(
      'after',
      `
It checks what ${URLS.join(', ')}, HANDBRAIN_TOKEN and HANDBRAIN_ARTIFACTS
lead to, and changes nothing. It exits with 1 if something must be mended, and with 0 if there are only warnings.

Example:
  handbrain doctor
  HANDBRAIN_REDIS_URL=redis://:PASSWORD@redis:6379 handbrain doctor --json`,
    )
    .action(doctor);
}

async function doctor({ data, json }: { data?: string; json?: boolean }): Promise<void> {
  const [{ examineSettings }, { examineFolder }, { judgeVersion }, { reportOf, reportText }] = await Promise.all([
    import('./examine.js'),
    import('./folder.js'),
    import('./judging/versions.js'),
    import('./report.js'),
  ]);
  const { env, stdout, versions } = process;
  const bySettings = data === undefined && URLS.some((name) => env[name]);
  const findings = await (bySettings ? examineSettings(env) : examineFolder(data ?? DEFAULT_DATA, env));
  const report = reportOf([judgeVersion('Node', versions.node), ...findings]);
  const text = json ? safeJson(report, 2) : reportText(report, colorsFor(stdout));
  // Exits outright, as a server that hangs would keep its socket open.
  stdout.write(`${text}\n`, () => process.exit(report.ok ? 0 : 1));
}
