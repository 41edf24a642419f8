export * from './connectors.js';
export * from './connectors.module.js';
export * from './oauth-providers.js';
