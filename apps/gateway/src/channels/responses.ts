import { CHANNEL_CLASSES } from '#contracts';
import type * as C from '#contracts';
import { ChannelKeyDto, field, Optional, RateDto, Required } from '#contracts/dto';
import { count, counts, flag, listOf, orNull, string, strings, time } from '../http/kinds.js';

const key = field.nested(ChannelKeyDto);

class ContractDto implements C.ChannelContract {
  @Required(string, 'Its key, and what names a message.') identifiers!: string;
  @Required(string, 'What comes before what.') order!: string;
  @Required(string, 'The guarantee, with its deduplication key.') delivery!: string;
  @Required(string, 'Where a consumer goes on after a break.') resume!: string;
  @Required(string, 'When a channel begins and ends.') lifecycle!: string;
  @Required(string, 'What happens when more comes than goes.') backpressure!: string;
}

class ReportedKeyDto extends ChannelKeyDto implements C.ReportedKey {
  @Optional(string, "The inbox's name for a session, which the ids of its tasks start with.") session_key?: string;
}

class BacklogDto implements C.ChannelBacklog {
  @Required(field.nested(ReportedKeyDto), 'The channel.') key!: C.ReportedKey;
  @Required(count, 'How many wait in it.') backlog!: number;
  @Required(count, 'How long the oldest has waited.') age_ms!: number;
  @Optional(string, 'The task of the oldest. The inbox names none.') task_id?: string;
  @Optional(string, "That task's owner.") owner?: string;
  @Required(strings, 'Who is online and could take them.') consumers!: string[];
  @Required(flag, 'Whether a suspension covers it.') suspended!: boolean;
}

export class SuspensionDto implements C.SuspensionView {
  @Required(key, 'What is suspended.') key!: C.ChannelKey;
  @Required(orNull(time), 'Null until it is resumed.') until!: string | null;
}

export class ResumptionDto implements C.Resumption {
  @Required(key, 'As sent.') key!: C.ChannelKey;
  @Required(flag, 'False if exactly this key was not suspended, so that nothing changed.') was_suspended!: boolean;
}

class ChannelClassDto implements C.ChannelClass {
  @Required(field.oneOf(CHANNEL_CLASSES), 'Its name.') class!: C.ChannelClassName;
  @Required(field.nested(ContractDto), 'What its channels promise.') contract!: C.ChannelContract;
  @Required(orNull(count), 'How many wait in all its channels. Null if the broker did not count the inbox in time.')
  backlog!: number | null;
  @Required(listOf(BacklogDto), 'Its deepest channels, deepest first.') deepest!: C.ChannelBacklog[];
  @Required(listOf(BacklogDto), 'Those that have waited longest, oldest first.') oldest!: C.ChannelBacklog[];
  @Required(strings, 'The runtimes or workers that take from it.') consumers!: string[];
  @Required(listOf(SuspensionDto), 'Those in force.') suspensions!: C.SuspensionView[];
}

class AgentBacklogDto implements C.AgentBacklog {
  @Required(string, 'The agent.') agent_id!: string;
  @Required(string, 'Its version.') version!: string;
  @Required(string, 'Where it is wanted.') environment!: string;
  @Required(count, 'How many turns wait for it.') backlog!: number;
  @Required(count, 'How long the oldest has waited.') age_ms!: number;
  @Required(strings, 'Its online workers.') consumers!: string[];
}

export class ChannelReportDto implements C.ChannelReport {
  @Required(listOf(ChannelClassDto), 'One for each class.') items!: C.ChannelClass[];
  @Required(orNull(string), 'Always null.') next_cursor!: null;
  @Required(listOf(AgentBacklogDto), 'The backlog of `work` by agent, oldest first.') agents!: C.AgentBacklog[];
  @Required(listOf(RateDto), 'The rates that pace the class `user`.') rates!: C.Rate[];
  @Required(counts, 'No owner answered for these, so their part of `user` and `work` is not counted.')
  unanswered_partitions!: number[];
}

class DeadLetterDto implements C.DeadLetter {
  @Required(string, 'What a replay names.') id!: string;
  @Required(field.nested(ReportedKeyDto), 'Its channel.') key!: C.ReportedKey;
  @Required(field.json, 'What was sent.') command: unknown;
  @Required(string, 'Why it failed the last time.') error!: string;
  @Required(count, 'How often it was tried.') attempts!: number;
  @Required(time, 'When it was given up.') failed_at!: string;
}

export class DeadLetterPageDto {
  @Required(listOf(DeadLetterDto), 'Oldest first.') items!: C.DeadLetter[];
  @Required(orNull(string), 'Pass it as `cursor` for the next page. Null on the last.') next_cursor!: string | null;
}

export class RemovedLetterDto {
  @Required(string, 'The letter, which has left the list.') id!: string;
}
