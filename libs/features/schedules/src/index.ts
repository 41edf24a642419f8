export * from './phrases.js';
export type { TaskDetails } from './rows.js';
export * from './schedules.js';
export * from './schedules.module.js';
export * from './timing.js';
