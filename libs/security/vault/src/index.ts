export * from './scrubber.js';
export * from './spellings.js';
export * from './vault.js';
