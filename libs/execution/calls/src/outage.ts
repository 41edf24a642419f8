import { Problem } from '#shared/contracts';
import { isDatabaseOutage } from '#platform/database';
import { isRedisOutage } from '#platform/redis';

/** Whether a store or a worker could not be reached just now, or the tenant's share of one was used up. */
export const isOutage = (error: unknown): boolean =>
  isDatabaseOutage(error) ||
  isRedisOutage(error) ||
  (error instanceof Problem && ['unavailable', 'tenant_busy'].includes(error.code));
