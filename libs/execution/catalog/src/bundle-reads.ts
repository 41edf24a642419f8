import { TenantLimiter } from '#platform/process';

/** For requests that hold all of a stored skill's files. */
export const bundleReads = new TenantLimiter({
  what: "reads of skills' files",
  perTenant: 2,
  maxWaiting: 1000,
});
