import { createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

export function portInUse(port: number): Error {
  return new Error(`Port ${port} is in use. Choose another with --port, or a free one with --port 0`);
}

/** Port 0 means any, so the one that it meant last time is kept if it is still free. */
export async function choosePort(wanted: number, lastFree = 0): Promise<number> {
  if (wanted === 0) return (await isTaken(lastFree)) ? 0 : lastFree;
  if (await isTaken(wanted)) throw portInUse(wanted);
  return wanted;
}

function isTaken(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const probe = createServer().listen(port, LOOPBACK, () => probe.close(() => resolve(false)));
    probe.on('error', (error: NodeJS.ErrnoException) => (error.code === 'EADDRINUSE' ? resolve(true) : reject(error)));
  });
}
