export * from './connections.js';
export * from './links.js';
export * from './oauth.module.js';
export * from './tokens.js';
