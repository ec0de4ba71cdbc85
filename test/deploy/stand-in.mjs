// Hands its call to the test, and prints the answer.
import { readFileSync } from 'node:fs';
import { request } from 'node:http';

const [url, ...args] = process.argv.slice(2);
const input = args.some((word) => word.endsWith('/dev/stdin')) ? readFileSync(0, 'utf8') : '';
request(url, { method: 'POST' }, (response) => {
  process.exitCode = response.statusCode === 200 ? 0 : 1;
  response.pipe(process.exitCode ? process.stderr : process.stdout);
}).end(JSON.stringify({ args, env: process.env, input }));
