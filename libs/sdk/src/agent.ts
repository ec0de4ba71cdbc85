import type { StandardSchemaV1 } from '@standard-schema/spec';
import type {
  Agreement,
  Availability,
  CapabilityConstraints,
  ContextPackage,
  Criteria,
  Handoff,
  JsonSchema,
  OfferAnswer,
  Output,
  Review,
} from '#contracts';
import type { Context } from './context.js';
import type { ToolServer } from './tools.js';

/** A Standard Schema such as zod's, a JSON Schema, or the shorthand `{ field: 'string' }`. */
export type Schema = StandardSchemaV1 | JsonSchema;

/** What a value is once it has passed the schema. Only a Standard Schema tells. */
export type Parsed<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferOutput<S> : unknown;
type Accepted<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferInput<S> : unknown;

/** A task that the agent may take. Its input has passed the capability's schema and constraints. */
export interface Offer<Input = unknown> extends Agreement {
  priority: number;
  input: Input;
  /** As `estimateTokens` counts them. */
  input_tokens: number;
  handoff: Handoff;
  /** Aborts when the time for an answer is up, or the task is canceled. */
  signal: AbortSignal;
}

/** The input of a reviewing agent. Its result is a `Judgement`. */
export interface ReviewInput<Result = unknown, Input = unknown> {
  task: Criteria & { task_id: string; name: string | null; goal?: string; input: Input };
  output: Output<Result>;
  /** What the other reviewers said, when an integrator is asked to settle their disagreement. */
  verdicts?: Review[];
}

export interface Capability<Input = unknown, Output = unknown> {
  name: string;
  description?: string;
  input_schema?: Input & Schema;
  /** Describes the `result` of the context package. */
  output_schema?: Output & Schema;
  /** A task that is too large, or in another language, is never offered. The audit checks `avg_latency_ms`. */
  constraints?: CapabilityConstraints;
  /** From 0 to 1. It counts as at least this busy, whatever its workers are running. */
  current_load?: number;
  /** With any but `online`, it is offered nothing. */
  availability?: Availability;
  /** Answers an offer before any run starts. It may be called more than once. Without it, every offer is accepted. */
  evaluate?(offer: Offer<Parsed<Input>>): OfferAnswer | Promise<OfferAnswer>;
  /** Is called again from the top whenever a worker takes up the task without having it in memory. */
  run(input: Parsed<Input>, ctx: Context): ContextPackage<Accepted<Output>> | Promise<ContextPackage<Accepted<Output>>>;
  /** Ends the work behind a handle that a step held. It may be called more than once, and is retried if it throws. */
  cancel?(handle: unknown, options: { signal: AbortSignal }): void | Promise<void>;
}

export interface Agent<Capabilities = Capability[]> {
  agent_id: string;
  /** A run stays on the version that it started on. The default is `1`. */
  version?: string;
  /** The model that it calls. Agents that name the same one share each user's rate for it. */
  model?: string;
  /** The most turns of this agent that run at once, across all its workers. */
  max_concurrency?: number;
  /** The MCP servers of `ctx.tools`, by name. */
  tools?: Record<string, ToolServer>;
  capabilities: Capabilities;
}

/**
 * Only adds types: the `input` and `result` of the first eight capabilities follow from their schemas. Each has its
 * own parameters, because TypeScript cannot infer two types for each element of a list.
 */
export function defineAgent<I1, O1, I2, O2, I3, O3, I4, O4, I5, O5, I6, O6, I7, O7, I8, O8>(
  agent: Agent<
    [
      Capability<I1, O1>?,
      Capability<I2, O2>?,
      Capability<I3, O3>?,
      Capability<I4, O4>?,
      Capability<I5, O5>?,
      Capability<I6, O6>?,
      Capability<I7, O7>?,
      Capability<I8, O8>?,
      ...Capability[],
    ]
  >,
): Agent {
  return agent as Agent;
}
