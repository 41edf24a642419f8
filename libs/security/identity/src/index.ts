export * from './identity.module.js';
export * from './keys.js';
export * from './rights.js';
export * from './console-sessions.js';
export * from './tenants.js';
export * from './listeners.js';
