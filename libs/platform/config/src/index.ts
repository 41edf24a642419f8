export * from './config.js';
export * from './paths.js';
export { SETTING_GROUPS, settingsSchema } from './settings.js';
