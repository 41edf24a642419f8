import {
  keepPreviousData,
  useInfiniteQuery,
  useQuery,
  type UseInfiniteQueryResult,
  type UseQueryOptions,
  type UseQueryResult,
} from '@tanstack/react-query';
import {
  unchecked,
  type Argument,
  type Item,
  type JsonPath,
  type ListPath,
  type Reply,
  type UrlInput,
  type Versioned,
} from '#shared/sdk';
import type { ToolListing } from '#shared/contracts';
import { api } from './client';

export const LIVE_MS = 2000;
const PAGE_SIZE = 50;

type Refresh<Data> = Pick<UseQueryOptions<Data>, 'enabled' | 'refetchInterval' | 'placeholderData'>;
type Options<P extends JsonPath<'GET'>, Data> = Argument<UrlInput<'GET', P> & Refresh<Data>>;

/** Separates the request from the refresh settings. Each hook's signature has checked the request. */
function splitOptions<Data>([options]: [(Refresh<Data> & { params?: unknown; query?: unknown })?]): [
  request: object,
  refresh: Refresh<Data>,
] {
  const { params, query, ...refresh } = options ?? {};
  return [{ params, query }, refresh];
}

export function useGet<P extends JsonPath<'GET'>>(
  path: P,
  ...options: Options<P, Reply<'GET', P>>
): UseQueryResult<Reply<'GET', P>> {
  const [request, refresh] = splitOptions<Reply<'GET', P>>(options);
  return useQuery({
    queryKey: ['one', path, request],
    queryFn: ({ signal }) => api.get(path, ...unchecked([{ ...request, signal }])),
    ...refresh,
  });
}

/** Something to edit, with the version that `useConflict` needs. A form never starts from a cached copy. */
export function useVersioned<P extends JsonPath<'GET'>>(
  path: P,
  ...input: Argument<UrlInput<'GET', P>>
): UseQueryResult<Versioned<Reply<'GET', P>>> {
  return useQuery({
    queryKey: ['versioned', path, input],
    queryFn: () => api.getVersioned(path, ...unchecked(input)),
    gcTime: 0,
  });
}

/** A short list, whole. */
export function useAll<P extends ListPath>(
  path: P,
  ...options: Options<P, Item<P>[]>
): UseQueryResult<Item<P>[]> {
  const [request, refresh] = splitOptions<Item<P>[]>(options);
  return useQuery({
    queryKey: ['all', path, request],
    queryFn: () => api.list(path, ...unchecked([request])),
    ...refresh,
  });
}

export function useTools(): UseQueryResult<ToolListing[]> {
  return useQuery({ queryKey: ['tools'], queryFn: () => api.tools() });
}

/** A long list, a page at a time. A live list reads all its open pages again, so the more, the less often. */
export function usePages<P extends ListPath>(
  path: P,
  query: UrlInput<'GET', P>['query'],
  isLive = false,
): UseInfiniteQueryResult<Item<P>[]> {
  return useInfiniteQuery({
    queryKey: ['pages', path, query],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.page(path, ...unchecked([{ query: { limit: PAGE_SIZE, ...query, cursor }, signal }])),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ nextCursor }) => nextCursor,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
    gcTime: 0,
    refetchInterval: ({ state }) => isLive && LIVE_MS * (state.data?.pages.length ?? 1),
  });
}
