export type { Statement } from './all-tenants.js';
export * from './batcher.js';
export * from './client.js';
export * from './database.js';
export * from './errors.js';
export * from './isolation.js';
export { migrate } from './migrate.js';
export * from './batched-delete.js';
export * from './generated/client.js';
