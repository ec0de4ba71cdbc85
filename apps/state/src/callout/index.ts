import type { ModuleMetadata } from '@nestjs/common';
import { serversIn } from '#channels';
import { Mesh, type Environment } from '#service';
import { Tokens } from '../tokens/tokens.js';
import { Callout } from './callout.js';

/** Under any login but its own, state is on a NATS that was not configured to ask it. */
export function calloutParts(env: Environment): Required<Pick<ModuleMetadata, 'controllers' | 'providers'>> {
  const { user, pass } = serversIn(env.HANDBRAIN_NATS_URL, 'HANDBRAIN_NATS_URL');
  if (user !== 'state' || !pass) return { controllers: [], providers: [] };
  const useFactory = (mesh: Mesh, tokens: Tokens): Callout => new Callout(mesh, tokens, pass);
  return { controllers: [], providers: [{ provide: Callout, inject: [Mesh, Tokens], useFactory }] };
}
