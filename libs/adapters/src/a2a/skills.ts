import { hash } from 'node:crypto';
import type { AgentCard } from '@a2a-js/sdk';
import type { z } from 'zod';
import { IDENTIFIER } from '#contracts';
import { EXTENSION, wantsMessage } from '#contracts/a2a';
import { isObject } from '#contracts/dto';
import { capabilityFields } from '../fields/declaration.js';

const MAX_SKILLS = 200;
const MAX_DESCRIPTION_LENGTH = 1000;

const terms = capabilityFields.pick({ input_schema: true, output_schema: true, constraints: true }).strip();

/** The card of another Handbrain has this. */
export const extensionOf = (card: AgentCard): { params?: Record<string, unknown> } | undefined =>
  card.capabilities?.extensions.find(({ uri }) => uri === EXTENSION);

/** The card's skills by their names as capabilities. A name does not depend on the order of the skills. */
export function skillsOf({ skills }: AgentCard): Map<string, AgentCard['skills'][number]> {
  const tidy = (id: string): string => {
    const words = id.replace(/[^\p{L}\p{M}\p{N}_.+-]+/gu, '-').replace(/^[^\p{L}\p{N}]+|-+$/gu, '');
    return Array.from(words).slice(0, 55).join('');
  };
  const named = skills.slice(0, MAX_SKILLS).map((skill) => {
    return { skill, name: IDENTIFIER.test(skill.id) ? skill.id : tidy(skill.id.slice(0, 1000)) };
  });
  return new Map(
    named.map(({ skill, name }) => {
      const isShared = named.some((other) => other.name === name && other.skill.id !== skill.id);
      const isClear = name !== '' && (name === skill.id || !isShared);
      return [isClear ? name : `${name || 'skill'}-${hash('sha256', skill.id).slice(0, 8)}`, skill];
    }),
  );
}

/** An agent whose card has no skills gets one capability, with the agent's name. */
export function capabilitiesOf(card: AgentCard, agentId: string): z.infer<typeof capabilityFields>[] {
  const cut = (text: string): string | undefined => text.slice(0, MAX_DESCRIPTION_LENGTH) || undefined;
  if (card.skills.length === 0) return [{ name: agentId, description: cut(card.description) }];
  if (card.skills.length > MAX_SKILLS)
    throw new Error(`Its card has more than ${MAX_SKILLS} skills. List those that you need under "capabilities".`);
  const stated = extensionOf(card)?.params?.skills;
  return [...skillsOf(card)].map(([name, skill]) => {
    const { input_schema, ...others } = terms.safeParse(isObject(stated) ? stated[skill.id] : {}).data ?? {};
    const description = cut(skill.description || skill.name);
    // Such a schema describes the message that we send, and not our input.
    return {
      name,
      description,
      ...others,
      input_schema: wantsMessage(input_schema as never) ? undefined : input_schema,
    };
  });
}
