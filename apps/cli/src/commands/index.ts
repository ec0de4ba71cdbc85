import type { Command } from 'commander';
import { addAgents } from '../agents/command.js';
import { addArtifacts } from '../artifacts/command.js';
import { addChannels } from '../channels/command.js';
import { addMemory } from '../memory/command.js';
import { addAnswer } from './answer.js';
import { addApply } from './apply.js';
import { addAudit } from './audit.js';
import { addDashboard } from './dashboard.js';
import { addInbox } from './inbox.js';
import { addMoves } from './moves.js';
import { addPolicy } from './policy.js';
import { addQuotas } from './quotas.js';
import { addResume } from './resume.js';
import { addRun } from './run.js';
import { addShow } from './show.js';
import { addTasks } from './tasks.js';
import { addToken } from './token.js';
import { addWatch } from './watch.js';
import { addWhy } from './why.js';

export function addDailyCommands(program: Command): void {
  const ofTasks = [addRun, addTasks, addShow, addWhy, addWatch, addInbox, addAnswer, addMoves, addResume];
  for (const add of [
    ...ofTasks,
    addDashboard,
    addApply,
    addAgents,
    addArtifacts,
    addMemory,
    addChannels,
    addPolicy,
    addQuotas,
    addToken,
    addAudit,
  ])
    add(program);
}
