export * from './home.js';
export * from './postgres.js';
export * from './product.js';
export * from './redis.js';
export * from './server.js';
export * from './service-process.js';
export * from './diagnostics.js';
