import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';

/** Runs until the file that is its input exists. */
async function run(file) {
  while (!existsSync(file)) await delay(50);
  return { result: file };
}

export default ['job.a+', 'job-b'].map((agent_id) => ({
  agent_id,
  version: process.env.JOBS_VERSION,
  capabilities: [{ name: 'job', description: 'Waits for a file', run }],
}));
