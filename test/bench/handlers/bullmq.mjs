import { Worker } from 'bullmq';
import { join, review, split } from './team.mjs';

const options = JSON.parse(process.argv[2]);

/** It runs once its children have completed. Their results come in no order. */
async function lead(job) {
  const results = Object.values(await job.getChildrenValues()).sort((one, other) => one.nth - other.nth);
  return join(split(job.data).map((part) => review(results[part.nth], part)));
}

const workers = [new Worker('echo', async (job) => job.data, options), new Worker('team', lead, options)];
await Promise.all(workers.map((worker) => worker.waitUntilReady()));
console.log('ready');
