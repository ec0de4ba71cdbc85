// Writes the JSON Schema of team files from the built DTOs.
import { writeFileSync } from 'node:fs';
import { teamFileSchema } from '#contracts/dto';

writeFileSync(new URL('../schema/team.schema.json', import.meta.url), JSON.stringify(teamFileSchema(), null, 2));
