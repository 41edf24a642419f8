export * from './admission/admission.js';
export * from './calls.js';
export * from './calls.module.js';
export * from './execution/runtime.js';
export * from './execution/runtimes.js';
export * from './fleet.js';
export * from './toolbox.js';
