export * from './policies.js';
export * from './policy-evaluator.js';
export * from './policy.module.js';
export * from './redactors.js';
export { assertPolicyCompiles } from './thread-jobs.js';
export { findCallPermissions, intersectCallPermissions } from './call-permissions.js';
export { CONDITION_FIELDS, hasMethod, hasPath } from './condition-variables.js';
export { toShellRequest } from './skill-commands.js';
