import type { ChannelClassName, ChannelContract } from '#contracts';

/** What each class of channel promises. */
export const CONTRACTS: Record<ChannelClassName, ChannelContract> = {
  user: {
    identifiers: 'Key: user and model, which is what the agent declares, else its id. It holds new roots, by task_id.',
    order: "Users are served in turn. Of one user's roots, the higher priority goes first, and then the older.",
    delivery: 'At least once. A submission is deduplicated by its Idempotency-Key, and a turn by its turn_id.',
    resume: 'What waits is a fact in state. A new owner of the partition rebuilds the channel from it.',
    lifecycle: 'It exists while a root waits in it. Suspending it holds new roots, and started trees go on.',
    backpressure:
      'A root leaves when its work queue is shallow and its rates allow. A user with HANDBRAIN_CHANNEL_CAPACITY unstarted roots on a runtime, or with no share left of its HANDBRAIN_RUNTIME_CAPACITY, is refused with channel_full.',
  },
  work: {
    identifiers:
      "Key: session and environment of the root, or as the team's channel_key says. It holds unclaimed turns, by turn_id, those of paced roots included.",
    order: "A key's trees run one at a time, in order. A tree gives way while it has no running or claimable turn.",
    delivery: 'At least once, deduplicated by turn_id: a worker claims a turn before it computes.',
    resume: 'What waits is a fact in state. A new owner of the partition rebuilds the channel from it.',
    lifecycle: 'It exists while it has a turn. Suspending it lets running turns finish, and starts no other.',
    backpressure: 'A worker pulls only for free slots. At most max_parallel turns of a tree are out at once.',
  },
  inbox: {
    identifiers: 'Key: session. It holds commands while their runtime is away or busy.',
    order:
      'One at a time for each key, in order of arrival. A command that its runtime takes at once does not pass through it.',
    delivery: 'At least once, deduplicated by the identity of the command: its task_id, message_id or turn_id.',
    resume: 'A new owner of the partition starts at the oldest command that was not acknowledged.',
    lifecycle:
      'Created by its first command, and gone once all are acknowledged. One that keeps failing becomes a dead letter, and its key moves on.',
    backpressure:
      'An owner takes a bounded number at once. A full inbox refuses the sender with busy, and drops nothing.',
  },
  events: {
    identifiers: 'Key: session. It holds lifecycle events, each with message_id, task_id, run_id and turn_id.',
    order: 'In the order of their commits, numbered within the session together with its output.',
    delivery: 'At least once, deduplicated by message_id. One connection gives each event once.',
    resume: "After any event's cursor. A cursor of another session gets a gap, and then everything.",
    lifecycle: 'Stored in state with the session, and never expired.',
    backpressure: 'Readers keep their own cursors, so nothing waits for them. A slow one catches up from state.',
  },
  output: {
    identifiers: 'Key: session. It holds progress text, each piece with message_id, task_id, run_id and turn_id.',
    order: 'As emitted, numbered within the session together with its events.',
    delivery: "At least once while the broker's disk has it, deduplicated by message_id. What is lost is a gap.",
    resume: "After any event's cursor. What has expired is a gap.",
    lifecycle:
      'Kept until the session has had no open task and no event for HANDBRAIN_OUTPUT_RETENTION, within HANDBRAIN_OUTPUT_MEGABYTES.',
    backpressure: 'An agent that emits faster than the broker stores is slowed. Nothing waits for a reader.',
  },
  transient_output: {
    identifiers: 'Key: session. It holds the progress text of teams with internal.persistent: false, by message_id.',
    order: 'As emitted, numbered within the session together with its events.',
    delivery: 'At most once, so nothing needs deduplication. What is lost is a gap.',
    resume: "After any event's cursor, within the last minute. What is older is a gap.",
    lifecycle: "In the broker's memory for a minute, and never on its disk.",
    backpressure: 'Nothing waits for a reader. One that is too slow gets a gap.',
  },
};
