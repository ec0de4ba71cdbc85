import { A2A_PROTOCOL_VERSION, AgentCard } from '@a2a-js/sdk';
import { A2A_LEGACY_PROTOCOL_VERSION } from '@a2a-js/sdk/compat/v0_3';
import { EXTENSION, JSON_TYPE, type SkillTerms } from '#contracts/a2a';
import type { Call } from './call.js';
import { addresseeOf } from './skills.js';

export const INTERFACES = [
  { protocolBinding: 'JSONRPC', protocolVersion: A2A_PROTOCOL_VERSION },
  { protocolBinding: 'HTTP+JSON', protocolVersion: A2A_PROTOCOL_VERSION },
  { protocolBinding: 'JSONRPC', protocolVersion: A2A_LEGACY_PROTOCOL_VERSION },
];

const BEARER = { httpAuthSecurityScheme: { scheme: 'Bearer' } };
const MODES = ['text/plain', JSON_TYPE, '*/*'];

export async function cardOf(call: Call): Promise<AgentCard> {
  const { name, base } = call;
  const { description, version, skills } = await addresseeOf(call);
  const url = `${base}/a2a/${encodeURIComponent(name)}/`;
  const terms = skills.map(({ name: id, input_schema, output_schema, constraints }): [string, SkillTerms] => [
    id,
    { input_schema, output_schema, constraints },
  ]);
  const extension = {
    uri: EXTENSION,
    description: "Each skill's schemas",
    params: { skills: Object.fromEntries(terms) },
  };
  return AgentCard.fromJSON({
    name,
    description,
    version,
    supportedInterfaces: INTERFACES.map((one) => ({ url, ...one })),
    capabilities: { streaming: true, pushNotifications: true, extendedAgentCard: true, extensions: [extension] },
    securitySchemes: { token: BEARER },
    securityRequirements: [{ schemes: { token: {} } }],
    defaultInputModes: MODES,
    defaultOutputModes: MODES,
    skills: skills.map((one) => ({
      id: one.name,
      name: one.name,
      description: one.description || one.name,
      tags: [one.name],
    })),
  });
}

/** A client that names no version may be of 0.3 or of 1.0, and each ignores the other's fields. */
export const forBothVersions = (card: AgentCard): object => ({
  ...(AgentCard.toJSON(card) as object),
  url: card.supportedInterfaces[0]?.url,
  preferredTransport: 'JSONRPC',
  protocolVersion: A2A_LEGACY_PROTOCOL_VERSION,
  securitySchemes: { token: { ...BEARER, type: 'http', scheme: 'Bearer' } },
  security: [{ token: [] }],
});
