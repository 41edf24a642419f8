export * from './phrases.js';
export type { TaskDetails } from './rows.js';
export * from './schedule-requests.js';
export * from './schedules.js';
export * from './schedules.module.js';
export { planCron } from './skill-crons.js';
export * from './timing.js';
