import { IsArray, IsDefined, ArrayMaxSize, ValidateBy } from 'class-validator';
import { keyText, type ChannelKey, type Rate } from '../channels/channels.js';
import { parseDuration } from '../common/duration.js';
import { refuseFaults, type Fault } from '../common/faults.js';
import { Refusal } from '../common/refusal.js';
import { checkTyped, type Reading } from './check.js';
import { identifier, integer, name, nested, Optional, Required, type Kind } from './fields.js';
import { FileDto } from './file.js';
import { asDuration } from './spellings.js';

const MAX_RATES = 1000;

function isPeriod(text: unknown): boolean {
  try {
    return parseDuration(text as string) > 0;
  } catch {
    return false;
  }
}

const period: Kind = {
  schema: { type: String },
  checks: [
    ValidateBy({
      name: 'period',
      validator: {
        validate: isPeriod,
        defaultMessage: () => '$property must be a duration above zero, such as 500ms, 30s, 2h or 3d',
      },
    }),
  ],
  respell: asDuration,
};

export class ChannelKeyDto implements ChannelKey {
  @Optional(name, "Names this user's channels.")
  user?: string;

  @Optional(name, 'With `user`: only that of this model or, for an agent that declares none, of this agent.')
  model?: string;

  @Optional(name, "Names this session's channels.")
  session_id?: string;

  @Optional(identifier, 'With `session_id`: only that of this environment.')
  environment?: string;
}

export class ResumeDto {
  @IsDefined({ message: 'key must be given' })
  @Required(nested(ChannelKeyDto), 'A user with an optional model, or a session with an optional environment.')
  key!: ChannelKeyDto;
}

export class SuspendDto extends ResumeDto {
  @Optional(period, 'A duration such as `10m`. Without it, until it is resumed.')
  for?: string;
}

const KEY_SHAPES = ['user', 'model and user', 'session_id', 'environment and session_id'];

/** Refuses a key whose parts do not go together. */
export function assertNamesChannel(key: ChannelKey): void {
  const shape = Object.keys(key).sort().join(' and ');
  if (KEY_SHAPES.includes(shape)) return;
  const rule = 'key must be a user with an optional model, or a session_id with an optional environment';
  throw new Refusal('invalid_request', `${rule}, but ${shape ? `it has ${shape}` : 'it is empty'}`);
}

export class RateDto implements Rate {
  @Required(integer(1, 1_000_000), 'How many new roots of one user may start at once, and in each `per`.')
  limit!: number;

  @Required(period, 'A duration such as `1m`.')
  per!: string;

  @Optional(name, 'Replaces, for this user, the rate that names no user and the same model.')
  user?: string;

  @Optional(name, 'Counts only roots for agents that declare this model or, if they declare none, have this id.')
  model?: string;
}

const rateList: Kind = {
  schema: { type: [RateDto], maxItems: MAX_RATES },
  checks: [IsArray(), ArrayMaxSize(MAX_RATES)],
  nested: [RateDto],
};

export class RatesDto extends FileDto {
  @Required(rateList, 'All rates. An empty list removes them.')
  rates!: RateDto[];
}

/** The rates of a file, which count only if it has no faults. No two may be for the same user and model. */
export function readRates(file: unknown, reading?: Reading): { rates: Rate[]; faults: Fault[] } {
  const { sound, faults } = checkTyped(RatesDto, file, reading);
  const { rates = [] } = sound;
  const keys = faults.length === 0 ? rates.map(keyText) : [];
  for (const [nth, key] of keys.entries()) {
    const first = keys.indexOf(key);
    if (first < nth)
      faults.push({
        path: ['rates', nth],
        message: `rates[${first}] and rates[${nth}] are for the same user and model`,
      });
  }
  return { rates, faults };
}

export function checkRates(file: unknown): Rate[] {
  const { rates, faults } = readRates(file);
  refuseFaults(faults, 'The body');
  return rates;
}
