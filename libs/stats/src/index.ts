export * from './call-stats.js';
export * from './load.js';
export * from './stats.module.js';
