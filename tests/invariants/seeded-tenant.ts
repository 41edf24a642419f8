import { addConnector, startMcpServer } from '../mcp/support.js';
import { httpSkill, install, newSigner, packFiles, upload } from '../marketplace/publisher.js';
import { startIssuer } from '../people/issuer.js';
import type { Api } from '../support/api.js';
import { useScriptedModel } from '../support/model.js';
import { uniqueName, type Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

/** Written into everything the tenant owns, so that a leak shows in any reply. */
export const MARK = 'private-to-the-owner';

/** Publishes a public and a private version of a skill, and installs the public version. */
async function seedMarketplace(stack: Stack, owner: Api) {
  const [name, signer] = [uniqueName(), newSigner()];
  await owner.ok('POST', '/api/v1/auth/github/register_pubkey', { pubkey_hex: signer.key });
  const submit = async (version: string, description: string) => {
    const archive = await packFiles(httpSkill(name, 'http://127.0.0.1:1/', { description }));
    return (await upload(owner, archive, signer.sign(archive), { name, skill_id: name, version })).body;
  };
  await stack.operator.ok('POST', `/api/v1/review/${(await submit('1.0.0', 'Public')).id}/approve`);
  await install(owner, name);
  const { sha256 } = await submit('2.0.0', MARK);
  const { publisher } = await owner.get(`/api/v1/item/${name}`);
  return { name, ref: name, sha256, publisher };
}

async function seedOAuthConnection(owner: Api, name: string) {
  const { url, host } = await startUpstream(() => ({ access_token: MARK, token_type: 'bearer' }));
  const auth = { type: 'oauth2', authorize_url: `${url}/authorize`, token_url: `${url}/token` };
  await owner.install(httpSkill(name, url, { auth }));
  await owner.ok('PUT', `/v1/secrets/${name}`, { value: `client:${MARK}`, hosts: [host] });
  const link = new URL((await owner.ok('POST', `/v1/oauth/connections/${name}`, {})).url);
  const consent = new URL((await owner.send('GET', link.pathname)).headers.get('location')!);
  await owner.get(`/oauth/callback?code=c&state=${consent.searchParams.get('state')}`);
}

/** Gives a tenant one of everything, and returns the path and body that address each thing on a route. */
export async function seedTenant(stack: Stack, owner: Api) {
  const name = 'owned';
  const endpoints = [{ id: 'get', url: 'http://127.0.0.1/', description: MARK }];
  const manifest = { skill_id: name, description: MARK, auth: { type: 'bearer' }, endpoints };
  const { digest } = await owner.install({ 'manifest.json': { ...manifest, version: '1' } });
  await owner.install({ 'manifest.json': { ...manifest, version: '2' } });
  const market = await seedMarketplace(stack, owner);
  await seedOAuthConnection(owner, 'connected');
  const connector = await addConnector(
    owner,
    'served',
    await startMcpServer([{ name: 'a', description: MARK }]),
  );
  await stack.sql('INSERT INTO skill_installations (tenant_id, id) VALUES ($1, gen_random_uuid())', [
    owner.tenantId,
  ]);
  await stack.sql(`INSERT INTO shared_skill_crons VALUES ($1, $2, 'operator', '')`, [owner.tenantId, MARK]);
  await owner.ok('PUT', `/v1/secrets/${name}`, { value: MARK, hosts: [`${MARK}.test`] });
  await owner.ok('PUT', '/v1/files/owned.txt', MARK);
  await owner.ok('PUT', '/v1/policy', { rules: [{ tool: 'owned__*', effect: 'ask', reason: MARK }] });
  await owner.ok('POST', '/v1/webhooks', { url: `${(await startUpstream()).url}/${MARK}`, types: ['never'] });
  await owner.ok('POST', '/v1/applied', { kind: 'skill', name: MARK });
  await owner.withKey({ name: MARK, user: 'ada' });
  const { person } = await (await startIssuer()).connect(stack, owner, { clientId: MARK });
  await (await person(MARK, ['staff'])).get('/v1/me');
  await useScriptedModel(owner, () => [['owned__get', {}]], { model: MARK });
  // Each run waits for a held call: one each to approve, to reject and to cancel, and one for cancelling a run.
  for (let runs = 0; runs < 4; runs++) await owner.ok('POST', '/v1/runs', { prompt: MARK, waitMs: 0 });
  await until(async () => (await owner.get('/v1/calls?status=awaiting_approval')).items.length === 4);
  await owner.send('POST', '/v1/calls', { tool: 'echo', args: { unknown: MARK }, user: 'ada' });
  await owner.call('agent_manager', { action: 'create', name: MARK });
  await owner.call('create_reminder', { text: MARK, due: '2999-01-01' });
  await owner.call('python_exec', { code: '1', kernel: MARK }, { user: 'ada' });
  await owner.call('memory', { action: 'store', text: MARK });
  for (const session of ['a', 'b', 'c']) {
    await owner.call('datetime', {}, { session });
    await owner.call('echo', { message: MARK }, { session });
  }
  await until(async () => (await owner.get('/v1/drafts')).items.length);
  const { artifacts } = await owner.call('echo', { message: MARK.repeat(500) }, { user: 'ada' });
  const parameters = { ...market, name, digest, user: 'ada', path: 'owned.txt', artifactId: artifacts[0].id };
  const names = { '/v1/connectors/': 'served', '/v1/oauth/': 'connected', '/api/marketplace/': market.name };
  const bodies: Record<string, object> = {
    'PATCH /v1/agents/{id}': { status: 'paused' },
    'PATCH /v1/people/{id}': { disabled: true },
    'PATCH /v1/skills/{name}': { enabled: false },
    'POST /api/skills/{name}/key': { key: 'another value' },
    'POST /v1/connectors/{name}/accept': { digest: connector.digest },
    'PUT /v1/secrets/{name}': { value: 'another value' },
  };
  return (method: string, template: string, id: string): [path: string, body?: object] => {
    const named = Object.entries(names).find(([prefix]) => template.startsWith(prefix));
    const values: Record<string, string> = { ...parameters, ...(named && { name: named[1] }), id };
    return [
      template.replace(/\{(\w+)\}/g, (_, parameter) => encodeURIComponent(values[parameter]!)),
      method === 'GET' ? undefined : (bodies[`${method} ${template}`] ?? {}),
    ];
  };
}

/** The tenant's rows by table, but for the tables that periodic jobs write to. */
export async function takeSnapshot(stack: Stack, { tenantId }: Api): Promise<Record<string, any[]>> {
  const unread = 'SELECT FROM skills WHERE tenant_id = $1 AND crons_read_at IS DISTINCT FROM updated_at';
  await until(async () => (await stack.sql(unread, [tenantId])).length === 0);
  const tables = await stack.sql(
    `SELECT table_name AS name FROM information_schema.columns
     WHERE table_schema = 'public' AND column_name = 'tenant_id' AND table_name !~ '^(audit_|events|webhooks|learning_marks|call_count)'`,
  );
  const selects = tables.map(
    ({ name }) =>
      `(SELECT coalesce(json_agg(t ORDER BY t::text), '[]') FROM ${name} t WHERE tenant_id = $1) AS ${name}`,
  );
  selects.push(
    `(SELECT json_agg(json_build_object('id', id, 'url', url)) FROM webhooks WHERE tenant_id = $1) AS webhooks`,
  );
  return (await stack.sql(`SELECT ${selects.join(', ')}`, [tenantId]))[0];
}
