export { defineAgent } from './agent.js';
export type { Agent, Capability, Schema } from './agent.js';
export { createClient } from './client/client.js';
export type { Client, ClientOptions } from './client/client.js';
export { HandbrainError } from './client/error.js';
export type { Context, Draft } from './context.js';
export type {
  AgentListing,
  Artifact,
  ChannelKey,
  ChannelReport,
  ChildSpec,
  ContextPackage,
  Handoff,
  HistoryItem,
  MemoryEntry,
  Output,
  Package,
  Page,
  Rate,
  RootSpec,
  Run,
  Session,
  SessionEvent,
  Task,
  TaskState,
  TeamFile,
} from '#contracts';
