export * from './bundles/archive.js';
export * from './bundles/bundle.js';
export * from './bundles/discovery.js';
export * from './bundles/folder.js';
export * from './load.js';
export { withMcpTools } from './mcp/load.js';
export * from './reading/documents.js';
export * from './reading/files.js';
