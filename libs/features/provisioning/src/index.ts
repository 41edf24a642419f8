export * from './applied-items.js';
export * from './stored-value-comparer.js';
export * from './provisioning.module.js';
