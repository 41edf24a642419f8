export * from './dialect.js';
export * from './dialects.js';
export * from './names.js';
export * from './results.js';
export * from './schemas.js';
