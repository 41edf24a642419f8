export * from './addresses.js';
export * from './gate.js';
export * from './network.js';
export * from './read-body.js';
export * from './reply-memory.js';
