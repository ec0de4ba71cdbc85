import type { AgentBacklog, ChannelClass, ChannelReport, Rate } from '#contracts';
import { ageText } from '../terminal/age.js';
import { table } from '../terminal/table.js';
import { safeLine } from '../terminal/text.js';
import { keyLabel, nameText } from './keys.js';

const FEW = 3;

const section = (title: string, headings: string[], rows: string[][]): string[] =>
  rows.length > 0 ? [`${title}\n${table([headings, ...rows], '  ')}`] : [];

function consumersText(consumers: string[], none: string): string {
  const more = consumers.length > FEW ? ` and ${consumers.length - FEW} more` : '';
  return consumers.length > 0 ? consumers.slice(0, FEW).join(', ') + more : none;
}

function summary(classes: ChannelClass[]): string {
  const rows = classes.map((one) => [one.class, String(one.backlog ?? 'unknown'), consumersText(one.consumers, '-')]);
  return table([['CLASS', 'BACKLOG', 'CONSUMERS'], ...rows]);
}

function top(title: string, classes: ChannelClass[], by: 'deepest' | 'oldest'): string[] {
  const rows = classes.flatMap((one) =>
    one[by].map(({ key, backlog, age_ms, suspended, consumers }) => [
      one.class,
      keyLabel(key),
      String(backlog),
      ageText(age_ms),
      suspended ? 'yes' : 'no',
      consumersText(consumers, 'none online'),
    ]),
  );
  return section(title, ['CLASS', 'KEY', 'BACKLOG', 'AGE', 'SUSPENDED', 'CONSUMERS'], rows);
}

function agents(all: AgentBacklog[]): string[] {
  const rows = all.map(({ agent_id, version, environment, backlog, age_ms, consumers }) => [
    agent_id,
    version,
    environment,
    String(backlog),
    ageText(age_ms),
    consumersText(consumers, 'none online'),
  ]);
  return section('Work by agent', ['AGENT', 'VERSION', 'ENVIRONMENT', 'BACKLOG', 'AGE', 'WORKERS'], rows);
}

function suspensions(classes: ChannelClass[]): string[] {
  const rows = classes.flatMap((one) =>
    one.suspensions.map(({ key, until }) => [one.class, keyLabel(key), until ?? 'it is resumed']),
  );
  return section('Suspensions', ['CLASS', 'KEY', 'UNTIL'], rows);
}

function rates(all: Rate[]): string[] {
  const rows = all.map(({ user, model, limit, per }) => [
    user === undefined ? '(each)' : nameText(user),
    model === undefined ? '(all)' : nameText(model),
    `${limit} per ${per}`,
  ]);
  return section('Rates', ['USER', 'MODEL', 'NEW TASKS'], rows);
}

/** Not a table, which would cut its sentences at the window's edge. */
function contract(one: ChannelClass): string {
  const parts = Object.entries({ ...one.contract }).map(([part, text]) => `  ${part.padEnd(14)}${safeLine(text)}`);
  return [`Contract of ${one.class}`, ...parts].join('\n');
}

export function reportText(report: ChannelReport, withContracts: boolean): string {
  const { items, unanswered_partitions: missing } = report;
  return [
    ...(missing.length > 0
      ? [`No runtime answered for these partitions, so their backlogs are not counted: ${missing.join(', ')}`]
      : []),
    summary(items),
    ...top('Deepest backlogs', items, 'deepest'),
    ...top('Oldest backlogs', items, 'oldest'),
    ...(items.some((one) => one.class === 'work') ? agents(report.agents) : []),
    ...suspensions(items),
    ...(items.some((one) => one.class === 'user') ? rates(report.rates) : []),
    ...(withContracts ? items.map(contract) : ['For what each class promises, name it or add --contracts.']),
  ].join('\n\n');
}
