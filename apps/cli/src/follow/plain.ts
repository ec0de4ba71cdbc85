import type { TaskEvent } from '#contracts';
import { answerCommand, questionText, reviewText, settlingCommands } from '../terminal/hints.js';
import { safeLine, safeText } from '../terminal/text.js';
import { pathOf, type Node } from './tree.js';

/** An event for a log. Every line starts with its task, so that no output can pass for another task's. */
export function plainLines(event: TaskEvent, node: Node, data?: string): string[] {
  const path = pathOf(node);
  const because = (why: string | undefined): string => (why ? `: ${safeLine(why)}` : '');
  const settle = (item: Parameters<typeof settlingCommands>[0]): string[] =>
    settlingCommands(item, data).map((line, nth) => `${path}: ${nth === 0 ? 'settle' : 'or'} with: ${line}`);
  switch (event.type) {
    case 'output':
      return safeText(event.text)
        .trimEnd()
        .split('\n')
        .map((line) => `${path} | ${line}`);
    case 'run.ended':
      return [`${path}: run ${event.outcome}${because(event.error)}`];
    case 'offer.refused':
      return [`${path}: not taken by ${safeLine(event.agent_id)}${because(event.reason.message)}`];
    case 'question.asked':
      return [`${path}: asks: ${questionText(event)}`, `${path}: answer with: ${answerCommand(event, data)}`];
    case 'question.answered':
      return [`${path}: answered by ${safeLine(event.by)}`];
    case 'review.requested':
      return [`${path}: ${reviewText(event)}`, ...settle({ ...event, kind: 'review' })];
    case 'task.halted':
      return [`${path}: halted${because(event.reason?.message)}`, ...settle({ ...event, kind: 'halt' })];
    default: {
      const agent = event.state === 'running' && node.agent ? ` on ${node.agent}` : '';
      return [`${path}: ${event.state}${agent}${because(event.reason?.message)}`];
    }
  }
}
