import { Optional, text } from './fields.js';

/** A body that is also kept as a file. */
export class FileDto {
  @Optional(text(2048), 'Where an editor finds the JSON Schema. It is not stored.')
  $schema?: string;
}
