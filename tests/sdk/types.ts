// Compiled and never run. The compiler fails on a `@ts-expect-error` line that has no error.
import { Skillyard, type Call, type Schemas } from '#shared/sdk';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function hasType<Expected>(): <Actual>(value: Actual) => Same<Actual, Expected>;

const client = new Skillyard();
const params = { id: 'id' };

export const replies: true[] = [
  hasType<Schemas['Identity']>()(await client.get('/v1/me')),
  hasType<Schemas['Call']>()(await client.post('/v1/calls', { body: { tool: 'echo' }, idempotencyKey: 'k' })),
  hasType<Schemas['InstallResult'] | Schemas['Installation']>()(
    await client.post('/v1/skills', { body: new Blob([]) }),
  ),
  hasType<Schemas['Published']>()(await client.post('/api/v1/publish', { body: new FormData() })),
  hasType<undefined>()(await client.delete('/v1/keys/{id}', { params })),
  hasType<Schemas['Key'][]>()(await client.list('/v1/keys')),
  hasType<AsyncGenerator<Schemas['CallEvent']>>()(client.events('/v1/calls/{id}/events', { params })),
  hasType<Response>()(await client.send('GET', '/v1/audit/export')),
  hasType<Response>()(await client.send('POST', '/mcp', { body: { jsonrpc: '2.0', method: 'ping' } })),
];

export const releasedMethods: true[] = [
  hasType<Call>()(await client.request<Call>('GET', '/any/path')),
  hasType<Call[]>()(await client.all<Call>('/any/path', { limit: 1 })),
  hasType<Response>()(await client.fetch('GET', '/any/path')),
];

// @ts-expect-error: no such path
await client.get('/v1/nothing');
// @ts-expect-error: the path has no such method
await client.delete('/v1/me');
// @ts-expect-error: no input, though the path has a parameter
await client.get('/v1/calls/{id}');
// @ts-expect-error: a path parameter is missing
await client.get('/v1/skills/{name}/versions/{digest}/files', { params: { name: 'a' } });
// @ts-expect-error: no such query parameter
await client.get('/v1/calls', { query: { colour: 'red' } });
// @ts-expect-error: the route takes no query
await client.get('/v1/me', { query: { limit: 1 } });
// @ts-expect-error: no such status
await client.list('/v1/calls', { query: { status: 'done' } });
// @ts-expect-error: the body is missing
await client.post('/v1/keys');
// @ts-expect-error: no such role
await client.post('/v1/keys', { body: { name: 'a', role: 'owner' } });
// @ts-expect-error: no such field
await client.post('/v1/tenants', { body: { slug: 'a', name: 'a' } });
// @ts-expect-error: the route takes no body
await client.post('/v1/session/links', { body: {} });
// @ts-expect-error: an upload is a Blob
await client.put('/v1/files/{path}', { params: { path: 'a' }, body: 'text' });
// @ts-expect-error: the route would take effect again on a retry
await client.post('/v1/tenants', { body: { slug: 'a' }, idempotencyKey: 'k' });
// @ts-expect-error: the reply is not JSON
await client.get('/v1/audit/export');
// @ts-expect-error: the reply is not a list
await client.list('/v1/me');
// @ts-expect-error: the reply is not a stream
client.events('/v1/calls');
