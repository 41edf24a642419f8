export * from './policies.js';
export * from './rulebook.js';
export { assertPolicyCompiles } from './jobs.js';
