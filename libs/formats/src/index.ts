export * from './bundle.js';
export * from './load.js';
