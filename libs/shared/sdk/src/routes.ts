// What a method and a path template select in the types that are generated from the OpenAPI document.
import type { components, paths } from './openapi.js';

export type Schemas = components['schemas'];

type Json = 'application/json';
type EventStream = 'text/event-stream';
export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

type Operation<M extends Method, P extends keyof paths> = paths[P][Lowercase<M>];
type Responses<Op> = Op extends { responses: infer ByStatus } ? ByStatus[keyof ByStatus] : never;
type Content<Message, Type extends string> = Message extends { content: Record<Type, infer Value> }
  ? Value
  : never;

/** The JSON reply. Undefined for a 204. */
export type Reply<M extends Method, P extends keyof paths> =
  | Content<Responses<Operation<M, P>>, Json>
  | (Operation<M, P> extends { responses: { 204: unknown } } ? undefined : never);

type PageItem<Value> = Value extends { items: (infer Each)[]; nextCursor: string | null } ? Each : never;
export type Item<P extends keyof paths> = PageItem<Reply<'GET', P>>;

export type ServerEvent<P extends keyof paths> = Content<Responses<Operation<'GET', P>>, EventStream>;

/** The keys whose value is not `never`. */
type KeysWithValue<Table> = { [Key in keyof Table]: [Table[Key]] extends [never] ? never : Key }[keyof Table];

export type Path<M extends Method> = KeysWithValue<{ [P in keyof paths]: NonNullable<Operation<M, P>> }>;
/** The MCP route is left out, because it may answer any request with a stream or with no body. */
export type JsonPath<M extends Method> = KeysWithValue<{ [P in Exclude<keyof paths, '/mcp'>]: Reply<M, P> }>;
export type ListPath = KeysWithValue<{ [P in keyof paths]: Item<P> }>;
export type StreamPath = KeysWithValue<{ [P in keyof paths]: ServerEvent<P> }>;

type Body<ByType> = {
  [Type in keyof ByType]: Type extends Json
    ? ByType[Type]
    : Type extends 'multipart/form-data'
      ? FormData
      : Blob;
}[keyof ByType];

type PathInput<Op> = Op extends { parameters: { path: infer Params } }
  ? { params: Params }
  : { params?: never };
type QueryInput<Op> = Op extends { parameters: infer All } ? Pick<All, 'query' & keyof All> : never;
type BodyInput<Op> = Op extends { requestBody: { content: infer ByType } }
  ? { body: Body<ByType> }
  : { body?: never };
/** A request with a key is retried, so only a route that honours the key accepts it. */
type KeyInput<Op> = Op extends { parameters: { header?: infer Headers } }
  ? { idempotencyKey?: NonNullable<Headers>['Idempotency-Key' & keyof NonNullable<Headers>] }
  : never;

// These two distribute over operations. Otherwise a union of paths multiplies out, and the compiler gives up.
type UrlParts<Op> = Op extends unknown ? PathInput<Op> & QueryInput<Op> : never;
type AllParts<Op> = Op extends unknown ? UrlParts<Op> & BodyInput<Op> & KeyInput<Op> : never;

/** The parts of a request that go into its URL. */
export type UrlInput<M extends Method, P extends keyof paths> = UrlParts<Operation<M, P>>;

export type Input<M extends Method, P extends keyof paths> = AllParts<Operation<M, P>> & {
  headers?: Record<string, string>;
  signal?: AbortSignal;
};

/** An argument that may be left out if it has no required field. */
export type Argument<Value> = object extends Value ? [input?: Value] : [input: Value];
