export * from './blobs.js';
export { Bucket, isStorageOutage } from './bucket.js';
export * from './object-cache.js';
export * from './objects.js';
export * from './storage.module.js';
