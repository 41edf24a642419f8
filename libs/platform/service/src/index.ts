export * from './heartbeat.js';
export * from './service.js';
export * from './readiness.js';
export * from './worker-registry.js';
