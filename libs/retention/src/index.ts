export * from './eraser.js';
export * from './expiry.js';
