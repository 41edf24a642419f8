export * from './arguments.js';
export * from './catalog.js';
export * from './catalog.module.js';
export * from './schema-forms.js';
export * from './search.js';
export * from './skill-store.js';
export * from './tool-index.js';
export * from './reading.js';
