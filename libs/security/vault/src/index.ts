export * from './scrubber.js';
export * from './encoded-forms.js';
export * from './vault.js';
