import type { UseQueryResult } from '@tanstack/react-query';
import type { Call } from '#shared/contracts';
import { path } from '../api/client';
import { useGet } from '../api/hooks';

/** A call, kept up to date until it ends. */
export function useCall<Reply extends Call = Call>(id = '', route = '/v1/calls'): UseQueryResult<Reply> {
  return useGet<Reply>(route + path`/${id}`, {
    refetchInterval: ({ state: { data } }) => data?.finishedAt === null && 1000,
  });
}

export function callDuration({ startedAt, finishedAt }: Call): number | null {
  return startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : null;
}
