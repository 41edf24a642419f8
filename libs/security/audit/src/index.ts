export * from './audit.module.js';
export * from './audit-log.js';
export * from './csv.js';
export * from './record.js';
export * from './sealer.js';
export { selectEntries, toEntry } from './rows.js';
