import { Problem } from '#shared/contracts';
import { isDatabaseOutage } from '#platform/database';
import { isRedisOutage } from '#platform/redis';

/** Whether a store or worker was unreachable, or the tenant's share of a resource was used up. */
export const isTransient = (error: unknown): boolean =>
  isDatabaseOutage(error) ||
  isRedisOutage(error) ||
  (error instanceof Problem && ['unavailable', 'storage_unavailable', 'tenant_busy'].includes(error.code));
