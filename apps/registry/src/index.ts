import {
  commonSettings,
  Mesh,
  readSettings,
  startMicroservice,
  Workers,
  type Environment,
  type Service,
} from '#service';
import { Expiry } from './expiry.js';
import { RegistryController } from './registry.controller.js';

/** The registry takes declarations and teams into the directory. It is off the path of work. */
export async function startRegistry(env: Environment): Promise<Service> {
  const mesh = await Mesh.join('registry', readSettings(commonSettings, env));
  return startMicroservice(mesh, { controllers: [RegistryController], providers: [Expiry, Workers] });
}
