export * from './models.js';
export * from './consequence-predictor.js';
export * from './models.module.js';
export * from './rate-limits.js';
