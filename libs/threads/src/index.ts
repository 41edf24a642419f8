export * from './event-loop.js';
export * from './job.js';
export * from './pool.js';
export * from './tenant-limiter.js';
