export * from './outbox.js';
export * from './event-feed.js';
export * from './events.module.js';
export { consumeEvents, selectEvents } from './statements.js';
