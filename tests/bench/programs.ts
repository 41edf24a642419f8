import assert from 'node:assert';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { hasGitea, startGitea } from '../openapi/servers.js';
import { CLOSE_OVERDUE, openIssues, PAGE_SIZE, REPO } from '../programs/overdue-issues.js';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import type { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { CALCULATE, drive, heading, report, takeTurns, timed } from './load.js';
import { newAgent } from './product.js';

const CALLS = 100;
const ISSUES = 45;

async function compareSpeed(agent: Api) {
  const code = `let sum = 0;
    for (let n = 0; n < ${CALLS}; n++) sum += (await tools.calculate({ expression: n + ' * 2 + 1' })).data.value;
    return sum;`;
  const program = async () => assert.equal((await agent.call('run_code', { code })).data.result, CALLS ** 2);
  const sides = [() => timed(program), () => timed(() => drive(agent, CALCULATE, 1, CALLS))] as const;
  await takeTurns(3, [...sides]);
  const [inside, outside] = await takeTurns(7, [...sides]);
  heading(`${CALLS} sequential calls`, 'In one program, ms', 'Over REST, ms', 'Ratio', 'Target');
  report(inside, outside, inside / outside, '1 or less');
}

/** An MCP client that counts the characters which a model would write and read. */
async function connectCounter({ url, key }: Api, query: string) {
  const client = new Client({ name: 'bench', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp${query}`), { requestInit }));
  const { tools } = await client.listTools();
  const listed = JSON.stringify(
    tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
  );
  const job = { calls: 0, chars: 0 };
  return {
    async use(name: string, args: Record<string, unknown>) {
      const { content, isError } = await client.callTool({ name, arguments: args });
      const text = (content as any[]).map((block) => block.text ?? '').join('');
      assert.ok(!isError, text);
      job.calls += 1;
      job.chars += name.length + JSON.stringify(args).length + text.length;
    },
    async finish(label: string) {
      report(label, ...[tools.length, listed.length, job.calls, job.chars].map(String));
      await client.close();
    },
  };
}

async function compareSize(admin: Api, agent: Api) {
  const gitea = await startGitea();
  await runCli(['connector', 'add', 'gitea', '--openapi', `${gitea.url}/swagger.v1.json`], {
    SKILLYARD_URL: admin.url,
    SKILLYARD_KEY: admin.key,
  });
  await until(async () => (await admin.get('/v1/connectors')).items.length);
  await admin.ok('PUT', '/v1/secrets/gitea.AuthorizationHeaderToken', { value: `token ${gitea.token}` });
  await openIssues(gitea, ISSUES);
  heading(
    `Closing the overdue third of ${ISSUES} issues`,
    'Tools shown',
    'Tools',
    'List, chars',
    'Calls',
    'Job, chars',
  );

  const coder = await connectCounter(agent, '?tools=code');
  for (const query of ['gitea list repository issues', 'gitea edit issue'])
    await coder.use('search_tools', { query });
  await coder.use('run_code', { code: CLOSE_OVERDUE });
  await coder.finish('For code');

  const caller = await connectCounter(agent, '');
  for (let page = 1; page <= Math.ceil(ISSUES / PAGE_SIZE); page++)
    await caller.use('gitea__issueListIssues', { ...REPO, state: 'all', limit: PAGE_SIZE, page });
  for (let index = 3; index <= ISSUES; index += 3)
    await caller.use('gitea__issueEditIssue', { ...REPO, index, state: 'closed' });
  await caller.finish('All');
  await gitea.stop();
}

export async function programs(stack: Stack) {
  const { admin, agent } = await newAgent(stack);
  await compareSpeed(agent);
  if (hasGitea) await compareSize(admin, agent);
}
