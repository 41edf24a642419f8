/** The persistent folder of a tenant or user. */
export const WORKSPACE = '/data';
/** Writable, in memory, and kept for as long as the sandbox. A skill's files and host programs go under it. */
export const SANDBOX_FILES_DIR = '/sandbox';
/** Where a rehearsal finds the real workspace, read-only. */
export const ORIGINAL_WORKSPACE = '/original';
/** On Python's path in every sandbox, for `sitecustomize`. */
export const SITE_DIR = `${SANDBOX_FILES_DIR}/site`;
