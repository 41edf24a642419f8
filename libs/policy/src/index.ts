export * from './policies.js';
export * from './rulebook.js';
