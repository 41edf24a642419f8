export * from './endpoint.js';
export type { McpCaller } from './caller.js';
