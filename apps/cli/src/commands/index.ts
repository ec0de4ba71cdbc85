import type { Command } from 'commander';
import { addAgents } from './agents.js';
import { addAnswer } from './answer.js';
import { addApply } from './apply.js';
import { addMoves } from './moves.js';
import { addRun } from './run.js';
import { addShow } from './show.js';
import { addTasks } from './tasks.js';
import { addWatch } from './watch.js';

export function addDailyCommands(program: Command): void {
  for (const add of [addRun, addTasks, addShow, addWatch, addAnswer, addMoves, addApply, addAgents]) add(program);
}
