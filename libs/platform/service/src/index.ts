export * from './service.js';
export * from './readiness.js';
