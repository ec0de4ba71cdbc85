// Between A2A's parts and our values, for the gateway that serves the protocol and the adapter that calls it.
export * from './parts.js';
export * from './reading.js';
export * from './results.js';
