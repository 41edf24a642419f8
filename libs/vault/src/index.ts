export * from './scrubber.js';
export * from './vault.js';
