export * from './builtins.module.js';
export * from './workspace/workspace-files.js';
