export * from './authoring.module.js';
export * from './installer.js';
