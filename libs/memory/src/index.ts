export * from './graph.js';
export * from './memories.js';
export * from './memory.module.js';
export * from './owner.js';
