import type { Command } from 'commander';
import { addAudit } from '../access/audit.js';
import { addDashboard } from '../access/dashboard.js';
import { addPolicy } from '../access/policy.js';
import { addQuotas } from '../access/quotas.js';
import { addToken } from '../access/token.js';
import { addAgents } from '../agents/command.js';
import { addArtifacts } from '../artifacts/command.js';
import { addChannels } from '../channels/command.js';
import { addApply } from '../definitions/command.js';
import { addMemory } from '../memory/command.js';
import { addAnswer } from '../tasks/answer.js';
import { addInbox } from '../tasks/inbox.js';
import { addMoves } from '../tasks/moves.js';
import { addResume } from '../tasks/resume.js';
import { addRun } from '../tasks/run.js';
import { addShow } from '../tasks/show.js';
import { addTasks } from '../tasks/tasks.js';
import { addWatch } from '../tasks/watch.js';
import { addWhy } from '../tasks/why.js';

const OF_TASKS = [addRun, addTasks, addShow, addWhy, addWatch, addInbox, addAnswer, addMoves, addResume];
const OF_THE_MESH = [addDashboard, addApply, addAgents, addArtifacts, addMemory, addChannels];
const OF_ACCESS = [addPolicy, addQuotas, addToken, addAudit];

/** In the order that the help lists them. */
export function addDailyCommands(program: Command): void {
  for (const add of [...OF_TASKS, ...OF_THE_MESH, ...OF_ACCESS]) add(program);
}
