import type { TaskEvent } from '#contracts';
import { answerCommand, questionText } from '../terminal/hints.js';
import { safeLine, safeText } from '../terminal/text.js';
import { pathOf, type Node } from './tree.js';

/** An event for a log. Every line starts with its task, so that no output can pass for another task's. */
export function plainLines(event: TaskEvent, node: Node, data?: string): string[] {
  const path = pathOf(node);
  const because = (why: string | undefined): string => (why ? `: ${safeLine(why)}` : '');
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
      return [`${path}: version ${event.version} is for ${safeLine(event.to)} to review`];
    default: {
      const agent = event.state === 'running' && node.agent ? ` on ${node.agent}` : '';
      return [`${path}: ${event.state}${agent}${because(event.reason?.message)}`];
    }
  }
}
