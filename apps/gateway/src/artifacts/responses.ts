import type * as C from '#contracts';
import { Required } from '#contracts/dto';
import { count, string, time } from '../http/kinds.js';

export class ArtifactDto implements C.Artifact {
  @Required(string, 'Its `ctx-store://` reference.') ref!: string;
  @Required(string, 'Its media type.') media_type!: string;
  @Required(count, 'In bytes.') size!: number;
  @Required(string, '`sha256:` and the hash of its bytes in hex.') digest!: string;
}

export class TaskArtifactDto extends ArtifactDto implements C.TaskArtifact {
  @Required(string, 'What its task calls it.') name!: string;
  @Required(count, 'Counts from 1 under that name.') version!: number;
  @Required(time, 'When it was stored.') created_at!: string;
}
