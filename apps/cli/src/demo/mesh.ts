import { createClient, type Client } from '#sdk';
import { readConnection } from '../connection.js';
import { launch } from '../hosting/launch.js';
import { TEAM_FILES } from './package-files.js';

export interface DemoMesh {
  client: Client;
  /** False for a mesh that was running already. `close` leaves that one running. */
  own: boolean;
  close: () => Promise<void>;
}

/** Uses the mesh that is running on the data folder, or else starts one. */
export async function openMesh(data: string, signal: AbortSignal): Promise<DemoMesh> {
  const running = await findRunning(data);
  if (running?.servesDigest) return { client: running.client, own: false, close: () => Promise.resolve() };
  if (running) {
    throw new Error(`The mesh that is running on ${data} has no digest team. Stop it, or choose another --data`);
  }
  console.log(`Starting a mesh in ${data}`);
  const { url, token, close } = await launch({ files: TEAM_FILES, port: 0, data, signal });
  return { client: createClient({ url, token }), own: true, close };
}

async function findRunning(data: string): Promise<{ client: Client; servesDigest: boolean } | undefined> {
  try {
    const { url, token } = await readConnection(data);
    const { items } = await createClient({ url, token, retry_for: '0ms' }).agents();
    const online = items.filter(({ availability }) => availability === 'online');
    const servesDigest = online.some(({ capabilities }) => capabilities.some(({ name }) => name === 'digest'));
    return { client: createClient({ url, token }), servesDigest };
  } catch {
    // The connection file outlives its mesh.
    return undefined;
  }
}
