import { z } from 'zod';
import type { Agent, Capability } from '#sdk';
import type { Adapter } from '../adapter.js';
import { agentFields, capabilityFields, capabilityList } from '../fields/declaration.js';
import { endpointFields, httpUrl, orUrl } from '../fields/endpoint.js';
import { fitsOf } from '../fields/schema.js';
import { timeoutField } from '../outside/timeout.js';
import { handlerOf } from './handler.js';
import { Remote } from './remote.js';
import { capabilitiesOf } from './skills.js';

const capability = capabilityFields.extend({ skill: z.string().min(1).optional() });

const origin = httpUrl
  .transform((text) => new URL(text))
  .refine((url) => url.href === `${url.origin}/`, 'must be an origin with no path, as in https://api.example.com')
  .transform((url) => url.origin);

const fields = agentFields.omit({ tools: true }).extend({
  capabilities: capabilityList(capability).optional(),
  a2a: orUrl(endpointFields.extend({ origins: z.array(origin, 'must be a list').optional() })),
  timeout: timeoutField.default('1h'),
});

/** A card gives skills, and never the agent's name or version. */
export const adapter: Adapter<z.infer<typeof fields>> = {
  fields,
  agentOf({ capabilities, a2a, timeout, ...agent }) {
    const remote = new Remote(a2a);
    const cancel: Capability['cancel'] = (handle, { signal }) => remote.cancel((handle as { id: string }).id, signal);
    const agentWith = (list: z.infer<typeof capability>[]): Agent => ({
      ...agent,
      capabilities: list.map(({ skill, ...declared }) => {
        const run = handlerOf({ remote, timeout, skill }, fitsOf(declared.output_schema));
        return { ...declared, run, cancel } as Capability;
      }),
    });
    if (capabilities) return agentWith(capabilities);
    return async (signal) => agentWith(capabilitiesOf((await remote.connect(signal)).card, agent.agent_id));
  },
};
