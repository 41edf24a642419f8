export * from './models.js';
export * from './predictor.js';
export * from './models.module.js';
export * from './rate-limits.js';
