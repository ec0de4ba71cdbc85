// `handbrain`. Whatever is named here is promised, and api/ has the shapes.
export { defineAgent } from './agent.js';
export type { Agent, Capability, Offer, ReviewInput, Schema } from './agent.js';
export { createClient } from './client/client.js';
export type { Client, ClientOptions } from './client/client.js';
export { HandbrainError } from './client/error.js';
export type { ArtifactData, Context, DelegateOptions, Draft, OpenArtifact, Step } from './context.js';
export type { ToolServer } from './tools.js';
export { estimateTokens } from '#contracts';
export type {
  AgentListing,
  ChildSpec,
  ContextPackage,
  Fact,
  Handoff,
  InboxItem,
  Judgement,
  Message,
  OfferAnswer,
  Output,
  Page,
  Policy,
  RootSpec,
  SessionEvent,
  Task,
  TaskState,
  TeamFile,
  Tool,
  ToolResult,
  Why,
} from '#contracts';
