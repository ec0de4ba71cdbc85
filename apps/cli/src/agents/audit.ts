import type { Command } from 'commander';
import type { Audit, AuditItem } from '#contracts';
import { daily, print, type DailyOptions } from '../commands/daily.js';
import { connect } from '../connection.js';
import { ageText } from '../terminal/age.js';
import { table } from '../terminal/table.js';
import { safeLine } from '../terminal/text.js';

const HEADINGS = [
  'AGENT',
  'VERSION',
  'CAPABILITY',
  'RUNS',
  'MS SEEN',
  'DECLARED',
  'REFUSED',
  'VIOLATIONS',
  'FAILED',
  'REWORKED',
];

function row({ agent_id, agent_version, capability, declared, observed: seen }: AuditItem): string[] {
  const figures = [
    seen.runs,
    seen.avg_latency_ms ?? '-',
    declared.avg_latency_ms ?? '-',
    seen.decline + seen.timeout + seen.unfit,
    `${seen.input_violations} in, ${seen.output_violations} out`,
    seen.failed + seen.lost,
    seen.reworked,
  ];
  return [agent_id, agent_version, capability, ...figures.map(String)];
}

function auditText({ items, refusals }: Audit): string {
  const findings = items.flatMap(({ agent_id, agent_version, capability, findings }) =>
    findings.map((finding) => `  ${safeLine(`${agent_id} ${agent_version}, ${capability}: ${finding}`)}`),
  );
  const groups = refusals.map(({ count, agent_id, capability, code, reason, task_id, timestamp }) => {
    const latest = `latest ${ageText(Date.now() - Date.parse(timestamp))} ago, task ${task_id}`;
    return `  ${safeLine(`${count} x ${code}: ${agent_id}, ${capability} (${latest})`)}\n    ${safeLine(reason)}`;
  });
  return [
    table([HEADINGS, ...items.map(row)]),
    findings.length > 0 ? ['Findings', ...findings].join('\n') : 'No findings.',
    groups.length > 0 ? ['Recent refusals', ...groups].join('\n') : 'No recent refusals.',
  ].join('\n\n');
}

export function addAudit(agents: Command): void {
  daily(agents, 'audit', {
    description: 'Set each declaration against what was seen, and list recent refusals by reason',
    json: 'the audit',
    examples: ['translator'],
  })
    .argument('[agent]', 'only this agent')
    .action(async (agent: string | undefined, options: DailyOptions) => {
      const audit = await (await connect(options.data)).auditAgents({ agent });
      if (agent !== undefined && audit.items.length === 0)
        throw new Error(`There is no agent ${JSON.stringify(agent)}`);
      print(options, audit, audit.items.length > 0 ? auditText(audit) : 'No agents.');
    });
}
