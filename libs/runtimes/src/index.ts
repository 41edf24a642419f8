export * from './files/workspace-files.js';
export * from './http/http-result.js';
export * from './http/response-summary.js';
export * from './runtimes.module.js';
export * from './sandbox/call-sandboxes.js';
export * from './sandbox/session.js';
