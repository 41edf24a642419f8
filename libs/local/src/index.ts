export * from './postgres.js';
export * from './redis.js';
export * from './server.js';
export * from './service-process.js';
