export * from './export.js';
export * from './plan.js';
export type { Change, IssuedValue } from './plan-context.js';
export * from './reading.js';
export { describeTenantFile } from './schema.js';
export * from './writing.js';
