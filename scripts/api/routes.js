import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execaNode } from 'execa';
import { stringify } from 'safe-stable-stringify';

/** The router also adds HEAD to each GET, and WebDAV's methods to a route that takes all. Those are not promised. */
const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];

/** Both are sorted, so that moving a controller changes nothing. */
function describe(document, routes) {
  const others = routes.filter(
    ({ method, url }) =>
      METHODS.includes(method) && !document.paths[url.replaceAll(/:(\w+)/g, '{$1}')]?.[method.toLowerCase()],
  );
  const lines = others.map(({ method, url }) => `${url} ${method}\n`);
  return { openApi: `${stringify(document, null, 2)}\n`, others: lines.sort().join('') };
}

/** The OpenAPI document that a mesh serves, and the routes that it leaves out. */
export async function describeRoutes() {
  const data = await mkdtemp(join(tmpdir(), 'handbrain-'));
  const up = execaNode('dist/bundle/main.js', ['up', '--port', '0', '--data', data], {
    nodeOptions: ['--import', import.meta.resolve('./print-routes.js')],
    reject: false,
    timeout: 120_000,
  });
  const routes = [];
  try {
    for await (const line of createInterface(up.stdout)) {
      if (line.startsWith('{')) routes.push(JSON.parse(line));
      const url = /^ready (\S+)/.exec(line)?.[1];
      if (url) return describe(await (await fetch(`${url}/openapi.json`)).json(), routes);
    }
    throw new Error(`"handbrain up" did not become ready. ${(await up).stderr}`);
  } finally {
    up.kill();
    await up;
    await rm(data, { recursive: true });
  }
}
