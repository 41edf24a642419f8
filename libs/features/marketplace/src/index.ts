export * from './marketplace.js';
export * from './marketplace.module.js';
export * from './pins.js';
export * from './registry/builtin-registry.js';
export * from './registry/publishing.js';
export * from './registry/registry.js';
