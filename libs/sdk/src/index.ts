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
  Artifact,
  AuditEntry,
  ChannelKey,
  ChannelReport,
  ChildSpec,
  ContextPackage,
  Fact,
  Handoff,
  HistoryItem,
  InboxItem,
  Judgement,
  MemoryEntry,
  Message,
  OfferAnswer,
  Output,
  Package,
  Page,
  Policy,
  Quota,
  Rate,
  RootSpec,
  Run,
  Session,
  SessionEvent,
  Task,
  TaskState,
  TaskSummary,
  TeamFile,
  Tool,
  ToolResult,
  TreeNode,
  Why,
} from '#contracts';
