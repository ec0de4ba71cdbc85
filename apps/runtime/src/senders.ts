import { GATEWAY, Refusal, senderOf, type Command } from '#contracts';

const PEOPLES: readonly Command['type'][] = [
  'create',
  'cancel',
  'accept',
  'rework',
  'retry',
  'reassign',
  'resume',
  'message',
  'confirm',
  'answer',
  'why',
];

/** Who sent a command is told by its subject, never by what it says. */
export function signed(command: Command, subject: string): Command {
  const sender = senderOf(subject);
  if (sender === GATEWAY) {
    if (PEOPLES.includes(command.type)) return command;
  } else if (
    command.type === 'claim' ||
    command.type === 'respond' ||
    command.type === 'report' ||
    command.type === 'end'
  ) {
    return { ...command, worker: sender };
  }
  throw new Refusal('invalid_request', `${sender} may not send "${command.type}"`);
}
