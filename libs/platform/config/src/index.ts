export * from './config.js';
export * from './paths.js';
export { parseS3Url } from './s3-url.js';
export { SETTING_GROUPS, settingsSchema } from './settings.js';
