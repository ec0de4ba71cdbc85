import { Refusal, type CapabilityDeclaration, type ContextPackage, type Declaration, type Toolbox } from '#contracts';
import { check, ContextPackageDto } from '#contracts/dto';
import type { Agent, Capability, Context, Offer } from '#sdk';
import { toolHandleIn } from './context/tools.js';
import { compile } from './schemas.js';
import { asLargeJson } from './values.js';

/** A capability's code, between the checks of its input and its result. */
export interface ServedCapability {
  run: (input: unknown, ctx: Context) => Promise<ContextPackage>;
  evaluate: (offer: Offer) => Promise<unknown>;
  cancel?: Capability['cancel'];
  toolbox?: Toolbox;
}

export interface ServedAgent {
  declaration: Declaration;
  max_concurrency?: number;
  capabilities: Map<string, ServedCapability>;
}

export function serve(agents: Agent[], toolboxOf: (servers: Agent['tools']) => Toolbox | undefined): ServedAgent[] {
  const seen = new Set<string>();
  return agents.map(({ agent_id, version = '1', model, max_concurrency, tools, capabilities }) => {
    const name = `version ${version} of "${agent_id}"`;
    if (seen.has(name)) throw new Error(`The files declare ${name} twice`);
    seen.add(name);
    const toolbox = toolboxOf(tools);
    const served = capabilities.map((capability) => {
      try {
        return serveCapability(capability, toolbox);
      } catch (error) {
        throw new Error(`Capability "${capability.name}" of "${agent_id}": ${(error as Error).message}`, {
          cause: error,
        });
      }
    });
    return {
      declaration: { agent_id, version, model, capabilities: served.map(({ declaration }) => declaration) },
      max_concurrency,
      capabilities: new Map(served.map((one) => [one.declaration.name, one])),
    };
  });
}

function serveCapability(
  capability: Capability,
  toolbox?: Toolbox,
): ServedCapability & { declaration: CapabilityDeclaration } {
  const { name, description, constraints, current_load, availability } = capability;
  const input = compile(capability.input_schema, 'input');
  const output = compile(capability.output_schema, 'result');
  return {
    declaration: {
      name,
      description,
      input_schema: input.json,
      output_schema: output.json,
      constraints,
      current_load,
      availability,
      evaluates: capability.evaluate && true,
      checks_input: (capability.input_schema && '~standard' in capability.input_schema) || undefined,
    },
    toolbox,
    async cancel(held, options) {
      const handle = toolHandleIn(held);
      await (handle ? toolbox?.cancel(handle, options.signal) : capability.cancel?.(held, options));
    },
    async evaluate(offer) {
      const checked = { ...offer, input: await input.parse(offer.input) };
      return capability.evaluate ? capability.evaluate(checked) : { decision: 'accept' };
    },
    async run(given, ctx) {
      const returned: unknown = await capability.run(await input.parse(given), ctx);
      if (typeof returned !== 'object' || returned === null || !('result' in returned)) {
        throw new Refusal('invalid_request', `"${name}" must return a context package, such as { result: ... }`);
      }
      const fields: ContextPackage = check(ContextPackageDto, returned, 'The context package');
      return asLargeJson({ ...fields, result: await output.parse(returned.result) }, 'The context package');
    },
  };
}
