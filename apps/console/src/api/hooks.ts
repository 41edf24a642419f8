import { notifications } from '@mantine/notifications';
import {
  keepPreviousData,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
} from '@tanstack/react-query';
import type { RequestOptions } from '#shared/sdk';
import type { Page } from '#shared/contracts';
import { api, queryClient } from './client';

export const LIVE_MS = 2000;
const PAGE_SIZE = 50;

type Options<Reply> = Pick<RequestOptions, 'query'> &
  Pick<UseQueryOptions<Reply>, 'enabled' | 'refetchInterval' | 'placeholderData'>;

export function useGet<Reply>(
  path: string,
  { query, ...options }: Options<Reply> = {},
): UseQueryResult<Reply> {
  return useQuery({
    queryKey: ['one', path, query],
    queryFn: ({ signal }) => api.request<Reply>('GET', path, { query, signal }),
    ...options,
  });
}

/** A short list, whole. */
export function useAll<Item>(
  path: string,
  { query, ...options }: Options<Item[]> = {},
): UseQueryResult<Item[]> {
  return useQuery({ queryKey: ['all', path, query], queryFn: () => api.all<Item>(path, query), ...options });
}

/** A long list, a page at a time. A live list stops refreshing once older pages are open. */
export function usePages<Item>(
  path: string,
  query: RequestOptions['query'],
  isLive = false,
): UseInfiniteQueryResult<Item[]> {
  return useInfiniteQuery({
    queryKey: ['pages', path, query],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.request<Page<Item>>('GET', path, { query: { limit: PAGE_SIZE, ...query, cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ nextCursor }) => nextCursor,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
    gcTime: 0,
    refetchInterval: ({ state }) => isLive && (state.data?.pages.length ?? 0) <= 1 && LIVE_MS,
  });
}

/** A change, after which everything on screen is read again. The caller shows its outcome. */
export function useChange<Result, Input = void>(
  change: (input: Input) => Promise<Result>,
): UseMutationResult<Result, Error, Input> {
  return useMutation({ mutationFn: change, onSettled: () => void queryClient.invalidateQueries() });
}

/** A change whose outcome is shown as a notification. */
export function useAction<Input = void>(
  change: (input: Input) => Promise<unknown>,
  done: string,
): UseMutationResult<void, Error, Input> {
  return useChange(async (input: Input) => {
    try {
      await change(input);
      notifications.show({ color: 'teal', message: done });
    } catch (error) {
      notifications.show({ color: 'red', message: (error as Error).message, autoClose: 10_000 });
      throw error;
    }
  });
}
