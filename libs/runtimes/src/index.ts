export * from './http/http-result.js';
export * from './runtimes.module.js';
