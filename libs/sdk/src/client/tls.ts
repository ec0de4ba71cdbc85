import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { invalid } from './calls.js';

function readCa(path: string): string {
  try {
    const pem = readFileSync(path, 'utf8');
    new X509Certificate(pem);
    return pem;
  } catch (error) {
    throw invalid(`Cannot read a certificate in PEM from ${path}: ${(error as Error).message}`);
  }
}

/** A `fetch` that trusts only the authorities in a PEM file, which Node's own cannot be told. */
export function fetchTrusting(url: string, caFile = process.env.HANDBRAIN_CA): typeof fetch | undefined {
  if (!caFile || !/^\s*https:/i.test(url)) return undefined;
  const ca = readCa(caFile);
  const loading = import('undici').then(({ Agent, fetch }) => ({ fetch, dispatcher: new Agent({ connect: { ca } }) }));
  return async (input, init) => {
    const { fetch, dispatcher } = await loading;
    return (await fetch(input as URL, { ...(init as object), dispatcher })) as unknown as Response;
  };
}
