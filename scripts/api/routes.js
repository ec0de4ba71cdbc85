import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execaNode } from 'execa';
import { stringify } from 'safe-stable-stringify';

/** The OpenAPI document that a mesh serves. Its keys are sorted, so that moving a controller changes nothing. */
export async function describeRoutes() {
  const data = await mkdtemp(join(tmpdir(), 'handbrain-'));
  const up = execaNode('dist/bundle/main.js', ['up', '--port', '0', '--data', data], {
    reject: false,
    timeout: 120_000,
  });
  try {
    for await (const line of createInterface(up.stdout)) {
      const url = /^ready (\S+)/.exec(line)?.[1];
      if (url) return `${stringify(await (await fetch(`${url}/openapi.json`)).json(), null, 2)}\n`;
    }
    throw new Error(`"handbrain up" did not become ready. ${(await up).stderr}`);
  } finally {
    up.kill();
    await up;
    await rm(data, { recursive: true });
  }
}
