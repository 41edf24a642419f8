export * from './policies.js';
export * from './policy-evaluator.js';
export { assertPolicyCompiles } from './jobs.js';
