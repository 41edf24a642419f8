export * from './scrubber.js';
export * from './secret-parts.js';
export * from './encoded-forms.js';
export * from './header-values.js';
export * from './vault.js';
export { isText } from './redaction/files.js';
export * from './redaction/redactor.js';
export type { FoundValues } from './redaction/records.js';
