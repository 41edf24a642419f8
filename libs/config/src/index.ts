export * from './config.js';
export * from './paths.js';
export { settingsSchema } from './settings.js';
