import { assertUnderstood, GATEWAY, mayReplyTo, noSuchTask, partAt, Refusal, senderOf } from '#contracts';
import type { Command, TraceContext, Traced, WorkerCommand } from '#contracts';
import { errorPacket, sendReply, type Mesh, type Reply, type Request, type Workers } from '#service';
import type { Tenure } from './committer.js';
import type { Engine } from './engine.js';
import { aboutCommand } from './event-log.js';
import { inboxCounter } from '../metrics/counters.js';
import { assertServes, senderOn, signed, type Sender } from './senders.js';
import { receipt } from './traces.js';

const MAX_IN_FLIGHT = 4096;

/** Where commands enter a partition, straight or by the inbox. Either way their sender is checked alike. */
export class Door {
  constructor(
    private readonly mesh: Mesh,
    private readonly workers: Workers,
    private readonly tenure: Tenure & { of: (taskId: string) => number },
    private readonly engine: Engine,
  ) {}

  openInbox(): void {
    const { mesh } = this;
    const { partition, epoch, signal } = this.tenure;
    void mesh.bus.inbox.own({
      partition,
      epoch,
      signal,
      handle: (request, subject) => this.take(request as Request<Command>, subject),
      onDeadLetter: (request, err) =>
        mesh.log.error({ ...aboutCommand(partAt(request, ['data'])), err }, 'A command became a dead letter'),
      onError: mesh.complain,
      onAttempt: inboxCounter(partition),
    });
  }

  /** Answers a command that was sent straight here. */
  async answer(command: Command, sender: Sender): Promise<Reply> {
    // New tasks are turned away first, to the inbox, so that they cannot crowd out the work that is under way.
    if (this.engine.inFlight >= (command.type === 'create' ? MAX_IN_FLIGHT / 4 : MAX_IN_FLIGHT)) {
      return { err: { code: 'busy', message: 'The runtime has too many commands in hand' } };
    }
    return this.execute('commands', command, sender).catch((error: unknown) => this.refuse(error, command));
  }

  /** Answers a command from the inbox. It is acknowledged last, and not at all if it must be tried again. */
  private async take({ format, data, reply_to }: Request<Command>, subject: string): Promise<void> {
    assertUnderstood(format, 'A message in the inbox');
    const reply = await senderOn(subject, this.workers)
      .then((sender) => this.execute('inbox', data, sender))
      .catch((error: unknown) => this.refuse(error, data));
    if (reply.err?.code === 'unavailable') throw new Refusal(reply.err.code, reply.err.message);
    if (reply_to && mayReplyTo(senderOf(subject), reply_to)) sendReply(this.mesh.nats, reply_to, reply);
  }

  private async execute(channel: 'commands' | 'inbox', sent: Command & Traced, sender: Sender): Promise<Reply> {
    const command = signed(sent, sender);
    const { span, cause } = receipt(channel, command, sent);
    const deciding = this.decide(command, sender, cause);
    return { response: await (span?.endWith(deciding) ?? deciding) };
  }

  private async decide(command: Command, sender: Sender, cause?: TraceContext): Promise<unknown> {
    if (sender === GATEWAY) return this.engine.execute(command, undefined, cause);
    // In the inbox a worker chooses the partition. In another than its task's, a second copy of the tree would decide.
    if (this.tenure.of(command.task_id) !== this.tenure.partition) throw noSuchTask(command.task_id);
    return this.engine.execute(command, (tree) => assertServes(sender, command as WorkerCommand, tree), cause);
  }

  private refuse(error: unknown, command: Command): Reply {
    return { err: errorPacket(error, this.mesh.log, aboutCommand(command)) };
  }
}
