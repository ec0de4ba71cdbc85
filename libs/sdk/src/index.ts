export { defineAgent } from './agent.js';
export type { Agent, Capability, Schema } from './agent.js';
export type { Context, Draft } from './context.js';
export type {
  AgentListing,
  ChildSpec,
  ContextPackage,
  Handoff,
  HistoryItem,
  Output,
  Package,
  Page,
  RootSpec,
  Run,
  Session,
  SessionEvent,
  Task,
  TaskState,
  TeamFile,
} from '#contracts';
