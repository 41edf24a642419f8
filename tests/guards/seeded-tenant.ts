import type { Api } from '../support/api.js';
import { useScriptedModel } from '../support/model.js';
import type { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

/** Written into everything the tenant owns, so that a leak shows in any reply. */
export const MARK = 'private-to-the-owner';

/** For routes that would refuse an empty body before they looked for the object. */
export const BODIES: Record<string, object> = {
  'PATCH /v1/agents/{id}': { status: 'paused' },
  'PATCH /v1/skills/{name}': { enabled: false },
  'PUT /v1/secrets/{name}': { value: 'from the stranger' },
};

/** Gives a tenant one of everything, and says what to put in a path to name each. */
export async function seedTenant(owner: Api) {
  const name = 'owned';
  const endpoints = [{ id: 'get', url: 'http://127.0.0.1/', description: MARK }];
  const { digest } = await owner.install({
    'manifest.json': { skill_id: name, description: MARK, auth: { type: 'bearer' }, endpoints },
  });
  await owner.ok('PUT', `/v1/secrets/${name}`, { value: MARK, hosts: [`${MARK}.test`] });
  await owner.ok('PUT', '/v1/files/owned.txt', MARK);
  await owner.ok('PUT', '/v1/policy', { rules: [{ tool: 'owned__*', effect: 'ask', reason: MARK }] });
  await owner.ok('POST', '/v1/webhooks', { url: `http://127.0.0.1/${MARK}`, types: ['never'] });
  await owner.withKey({ name: MARK, user: 'ada' });
  await useScriptedModel(owner, () => MARK, { model: MARK });
  await owner.ok('POST', '/v1/runs', { prompt: MARK });
  await owner.call('agent_manager', { action: 'create', name: MARK });
  await owner.call('owned__get');
  await owner.call('create_reminder', { text: MARK, due: '2999-01-01' });
  await owner.call('memory', { action: 'store', text: MARK });
  for (const session of ['a', 'b', 'c']) {
    await owner.call('datetime', {}, { session });
    await owner.call('echo', { message: MARK }, { session });
  }
  await until(async () => (await owner.get('/v1/drafts')).items.length);
  const { artifacts } = await owner.call('echo', { message: MARK.repeat(500) }, { user: 'ada' });
  return { name, digest, user: 'ada', path: 'owned.txt', artifactId: artifacts[0].id };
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
