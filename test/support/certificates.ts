import { execFile } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Paths of PEM files. */
export interface Certificates {
  ca: string;
  /** For `localhost` and 127.0.0.1. */
  server: { cert: string; key: string };
  client: { cert: string; key: string };
}

/** Makes a private CA in `dir`, which it creates, and two certificates that the CA has signed. It needs `openssl`. */
export async function makeCertificates(dir: string): Promise<Certificates> {
  await mkdir(dir, { recursive: true });
  const make = async (name: string, ...more: string[]) => {
    const [cert, key] = [join(dir, `${name}.pem`), join(dir, `${name}.key`)];
    const fresh = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-days', '2'];
    const files = ['-keyout', key, '-out', cert];
    await promisify(execFile)('openssl', ['req', '-x509', ...fresh, '-subj', `/CN=${name}`, ...files, ...more]);
    return { cert, key };
  };
  const ca = await make('ca');
  const signed = ['-CA', ca.cert, '-CAkey', ca.key, '-addext', 'basicConstraints=critical,CA:FALSE'];
  const server = await make('server', ...signed, '-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1');
  return { ca: ca.cert, server, client: await make('client', ...signed) };
}
