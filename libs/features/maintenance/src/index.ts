export * from './retention/eraser.js';
export * from './retention/expiry.js';
export * from './stats/call-stats.js';
export * from './stats/load-stats.js';
export * from './stats/stats.module.js';
export * from './stats/queue-contents.js';
