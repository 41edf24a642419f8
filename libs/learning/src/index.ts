export * from './learner.js';
