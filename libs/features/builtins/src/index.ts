export * from './builtins.module.js';
