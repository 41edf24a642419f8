import type { UseQueryResult } from '@tanstack/react-query';
import type { Call, Page } from '#shared/contracts';
import { LIVE_MS, useGet } from '../api/hooks';

export function useHeldCalls(): UseQueryResult<Page<Call>> {
  return useGet('/v1/calls', { query: { status: 'awaiting_approval', limit: 50 }, refetchInterval: LIVE_MS });
}
