import type { Capability, Context } from '#sdk';
import type { Adapter } from '../adapter.js';
import { converse } from './conversation.js';
import { fields, type ModelFile } from './fields.js';
import { connect } from './provider.js';

export const adapter: Adapter<ModelFile> = {
  fields,
  async agentOf({ capabilities, instructions, model, leader, limits, ...agent }) {
    const { agent_id } = agent;
    if (!model.price)
      process.emitWarning(`"${agent_id}" has no model.price, so max_cost and quotas do not count its calls`);
    const setup = { agent_id, instructions, leader, limits, model: await connect(model, limits) };
    return {
      ...agent,
      model: model.name,
      capabilities: (capabilities as Omit<Capability, 'run'>[]).map((capability) => ({
        ...capability,
        run: (input: unknown, ctx: Context) => converse(setup, capability, input, ctx),
      })),
    };
  },
};
