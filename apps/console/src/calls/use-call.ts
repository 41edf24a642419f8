import type { UseQueryResult } from '@tanstack/react-query';
import type { ActivityItem, Call, Run } from '#shared/contracts';
import { useGet } from '../api/hooks';

const pollUntilFinished = ({ state }: { state: { data?: ActivityItem } }): number | false =>
  state.data?.status !== 'refused' && state.data?.finishedAt === null && 1000;

/** A call, kept up to date until it ends. */
export function useCall(id = ''): UseQueryResult<Call> {
  return useGet('/v1/calls/{id}', { params: { id }, refetchInterval: pollUntilFinished });
}

export function useCallOrRefusal(id = ''): UseQueryResult<ActivityItem> {
  return useGet('/v1/activity/{id}', { params: { id }, refetchInterval: pollUntilFinished });
}

export function useRun(id = ''): UseQueryResult<Run> {
  return useGet('/v1/runs/{id}', { params: { id }, refetchInterval: pollUntilFinished });
}

export function callDuration({ startedAt, finishedAt }: Call): number | null {
  return startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : null;
}
