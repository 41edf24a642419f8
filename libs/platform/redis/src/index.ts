export * from './bus.js';
export * from './caches.js';
export * from './call-queues.js';
export * from './connection.js';
export * from './errands.js';
export * from './output-log.js';
export * from './rolling-limits.js';
