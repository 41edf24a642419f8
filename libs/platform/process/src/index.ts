export * from './lifecycle.js';
export * from './threads/event-loop.js';
export * from './threads/job.js';
export * from './threads/json-memory.js';
export * from './threads/map-paced.js';
export * from './threads/paced-json.js';
export * from './threads/pool.js';
export * from './threads/tenant-limiter.js';
