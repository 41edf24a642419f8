export * from './applied-items.js';
export * from './comparisons.js';
export * from './provisioning.module.js';
