import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { CapabilityConstraints, ContextPackage, JsonSchema } from '#contracts';
import type { Context } from './context.js';

/** A Standard Schema such as zod's, a JSON Schema, or the shorthand `{ field: 'string' }`. */
export type Schema = StandardSchemaV1 | JsonSchema;

/** What a value is once it has passed the schema. Only a Standard Schema tells. */
export type Parsed<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferOutput<S> : unknown;
type Accepted<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferInput<S> : unknown;

export interface Capability<Input = unknown, Output = unknown> {
  name: string;
  description?: string;
  input_schema?: Input & Schema;
  /** Describes the `result` of the context package. */
  output_schema?: Output & Schema;
  /** Published in the directory, for leaders and people to read. */
  constraints?: CapabilityConstraints;
  /** Is called again from the top whenever a worker takes up the task without having it in memory. */
  run(input: Parsed<Input>, ctx: Context): ContextPackage<Accepted<Output>> | Promise<ContextPackage<Accepted<Output>>>;
}

export interface Agent<Capabilities = Capability[]> {
  agent_id: string;
  /** A run stays on the version that it started on. The default is `1`. */
  version?: string;
  /** The most turns of this agent that run at once, across all its workers. */
  max_concurrency?: number;
  capabilities: Capabilities;
}

type At<Tuple, K> = K extends keyof Tuple ? Tuple[K] : unknown;

/** Only adds types: each capability's `input` and `result` follow from its schemas. */
export function defineAgent<Inputs extends unknown[] | [], Outputs extends unknown[] | []>(
  // Each mapped type infers one schema per capability. `| []` makes them tuples.
  agent: Agent<{ [K in keyof Inputs]: Capability<Inputs[K], At<Outputs, K>> }> & {
    capabilities: { [K in keyof Outputs]: { name: string; output_schema?: Outputs[K] } };
  },
): Agent {
  return agent as Agent;
}
