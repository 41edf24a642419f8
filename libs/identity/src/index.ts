export * from './identity.module.js';
export * from './keys.js';
export * from './rights.js';
export * from './tenants.js';
