export * from './bus.js';
export * from './caches.js';
export * from './call-queues.js';
export * from './client.js';
export * from './connection.js';
export * from './worker-rpc.js';
export * from './output-log.js';
export * from './rolling-limits.js';
