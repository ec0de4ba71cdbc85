import { Intake } from './intake.js';
import { Memories } from './memories.js';
import { MemoryController } from './memory.controller.js';

export const memory = { controllers: [MemoryController], providers: [Intake, Memories] };
