import { expect, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = Stack.shared();
const LIMITED = { status: 429, body: { code: 'rate_limited' } };

async function forgetLimits(tenantId: string) {
  const redis = new Redis(stack.env.SKILLYARD_REDIS_URL!);
  expect(await redis.del(await redis.keys(`*limit:${tenantId}:*`))).toBeGreaterThan(0);
  redis.disconnect();
}

test("file transfers and calls share a rule's hourly limit, also after Redis has lost it", async () => {
  const admin = await stack.tenant();
  const agent = await admin.withKey({ maxTier: 'RESTRICTED' });
  const rules = [
    { tool: 'write_file', perHour: 2 },
    { tool: 'read_file', perHour: 1 },
  ];
  await admin.ok('PUT', '/v1/policy', { rules });
  await agent.ok('PUT', '/v1/files/a', 'one');
  await agent.call('write_file', { path: 'b', content: 'two' });
  expect(await agent.send('PUT', '/v1/files/a', 'three')).toMatchObject(LIMITED);
  expect(await agent.get('/v1/files/a')).toBe('one');
  await stack.sql(
    `INSERT INTO audit_entries (tenant_id, actor, action, details)
     SELECT $1, 'forged', 'file.written', '"limitBuckets":"tool:write_file tool:read_file' || repeat(' ', length)
     FROM unnest(ARRAY[0, 2000000]) length`,
    [admin.tenantId],
  );

  await forgetLimits(admin.tenantId);

  expect(await agent.send('DELETE', '/v1/files/a')).toMatchObject(LIMITED);
  expect(await agent.send('POST', '/v1/calls', { tool: 'read_file', args: { path: 'a' } })).toMatchObject(
    LIMITED,
  );
});

test("a WASP skill's cooldown refuses calls until it is over", async () => {
  const admin = await stack.tenant();
  const skill = (name: string, seconds: number) => ({
    'skill.py': `
from src.skills.base import SkillBase
from src.skills.types import SkillDefinition, SkillResult
class Paced(SkillBase):
    def definition(self): return SkillDefinition(name='${name}', description='d', cooldown_seconds=${seconds})
    async def execute(self): return SkillResult(output='done')
`,
  });
  await Promise.all([admin.install(skill('slow', 7200)), admin.install(skill('quick', 0.3))]);
  const send = (tool: string) => admin.send('POST', '/v1/calls', { tool, waitMs: 0 });
  for (const tool of ['slow', 'quick']) expect((await send(tool)).status).toBeLessThan(300);
  await until(async () => (await send('quick')).status < 300);

  await forgetLimits(admin.tenantId);

  const refused = await send('slow');
  expect(refused).toMatchObject(LIMITED);
  expect(refused.body.error).toContain('one call in 7200 s');
  expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(7000);
});
