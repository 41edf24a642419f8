export * from './authoring.module.js';
export * from './drafts.js';
export * from './folders/skill-folders.js';
export * from './inspector.js';
export * from './installations.js';
export * from './installer.js';
export * from './reach.js';
export * from './shelf.js';
