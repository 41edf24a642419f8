import { startIssuer } from '../people/issuer.js';
import type { Stack } from '../support/stack.js';
import { SECRET } from './secret.js';
import { STDIO_SERVER, type Outside } from './servers.js';

const WEEK_SECONDS = 7 * 24 * 3600;

const RULES = [
  { tool: 'effects__guarded', effect: 'ask', approval: { from: ['group:approvers'], count: 2 } },
  { tool: 'shell', effect: 'allow', secrets: ['TOKEN'] },
  { tool: 'python_exec', effect: 'allow' },
  { tool: 'echo', when: "args.message.matches('[a-z ]{1,1000}[0-9]')", effect: 'deny' },
];

export type Tenants = Awaited<ReturnType<typeof createTenants>>;

export async function createTenants(stack: Stack, { url, host }: Outside) {
  const endpoints = ['now', 'guarded'].map((id) => ({
    id,
    method: 'POST',
    url: `${url}/${id}`,
    description: 'Has an effect',
    params: [{ name: 'tag', type: 'string' }],
  }));
  const manifest = {
    skill_id: 'effects',
    description: 'Effects',
    max_calls_per_hour: 0,
    auth: { type: 'bearer' },
  };
  async function createTenant() {
    const admin = await stack.tenant();
    await admin.install({ 'manifest.json': { ...manifest, endpoints } });
    for (const name of ['effects', 'TOKEN'])
      await admin.ok('PUT', `/v1/secrets/${name}`, { value: SECRET, hosts: [host] });
    await admin.ok('PUT', '/v1/policy', { rules: RULES });
    return admin;
  }
  const [stateful, coding, governed, noisy] = await Promise.all([
    createTenant(),
    createTenant(),
    createTenant(),
    createTenant(),
  ]);

  const remote = {
    name: 'remote',
    mcp: { url: `${url}/mcp` },
    headers: { authorization: 'Bearer ${TOKEN}' },
    secrets: { TOKEN: [host] },
  };
  await governed.install({ 'connector.json': remote });
  await stateful.ok('PUT', '/v1/secrets/TOKEN', { value: SECRET, hosts: [host], expose: true });
  const mcp = { command: 'node', args: ['server.mjs'], secrets: { TOKEN: [] } };
  await stateful.install({ 'connector.json': { name: 'stdio', mcp }, 'server.mjs': STDIO_SERVER });

  const { person } = await (await startIssuer()).connect(stack, governed);
  const signIn = (name: string) =>
    person(name, ['approvers', 'admins'], { exp: Date.now() / 1000 + WEEK_SECONDS });
  const people = {
    asker: await signIn('asker'),
    first: await signIn('first'),
    second: await signIn('second'),
  };
  return { stateful, coding, governed, noisy, people, all: [stateful, coding, governed, noisy] };
}
