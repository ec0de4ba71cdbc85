import { CHANNEL_CLASSES } from '#contracts';
import type * as C from '#contracts';
import { ChannelKeyDto, field, RateDto, Required } from '#contracts/dto';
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

class BacklogDto implements C.ChannelBacklog {
  @Required(key, 'The channel.') key!: C.ChannelKey;
  @Required(count, 'How many wait in it.') backlog!: number;
  @Required(count, 'How long the oldest has waited.') age_ms!: number;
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
  @Required(count, 'How many wait in all its channels.') backlog!: number;
  @Required(listOf(BacklogDto), 'Its deepest channels, deepest first.') deepest!: C.ChannelBacklog[];
  @Required(strings, 'The runtimes or workers that take from it.') consumers!: string[];
  @Required(listOf(SuspensionDto), 'Those in force.') suspensions!: C.SuspensionView[];
}

export class ChannelReportDto implements C.ChannelReport {
  @Required(listOf(ChannelClassDto), 'One for each class.') items!: C.ChannelClass[];
  @Required(orNull(string), 'Always null.') next_cursor!: null;
  @Required(listOf(RateDto), 'The rates that pace the class `user`.') rates!: C.Rate[];
  @Required(counts, 'No owner answered for these, so their part of `user` and `work` is not counted.')
  unanswered_partitions!: number[];
}
