import assert from 'node:assert';
import { startIssuer } from '../people/issuer.js';
import { OAuthClient } from '../people/oauth-client.js';
import { Api } from '../support/api.js';
import type { Stack } from '../support/stack.js';
import { CALCULATE, drive, heading, median, repeat, report, type Work } from './load.js';
import { newAgent } from './product.js';

const CALLS = 2500;

const OVER_MCP: Work = {
  path: '/mcp',
  request: (id) => ({
    jsonrpc: '2.0',
    id,
    method: 'tools/call',
    params: { name: 'calculate', arguments: { expression: `${id} * 2 + 1` } },
  }),
  check: ({ result }, index) => assert(result.content[0].text.endsWith(`= ${index * 2 + 1}`)),
};

/** The two take turns, in alternating order, so that a change in the machine's speed falls on both. */
async function compare(name: string, work: Work, key: Api, token: Api) {
  const rates = new Map([key, token].map((api) => [api, [] as number[]]));
  const order = [key, token];
  for (const api of order) await drive(api, work, 64, CALLS / 2);
  await repeat(5, async () => {
    for (const api of order.reverse()) rates.get(api)!.push((await drive(api, work, 64, CALLS)).perSecond);
  });
  const [withToken, withKey] = [median(rates.get(token)!), median(rates.get(key)!)];
  report(name, withToken, withKey, withToken / withKey, '0.9 or more');
}

/** Each token is compared with a key of the same rights. */
export async function credentials(stack: Stack) {
  const { admin } = await newAgent(stack);
  const client = new OAuthClient(stack.url);
  const granted = new Api(stack.url, (await client.connect(admin)).access_token);
  const { person } = await (await startIssuer()).connect(stack, admin);
  const [jwt, fixed] = [await person('dev', ['staff']), await admin.withKey({ user: 'dev@example.com' })];
  heading(
    'Credentials, `calculate` over 64 connections',
    'Credential',
    'Calls/s',
    'With a key',
    'Ratio',
    'Target',
  );
  await compare('A JWT, over REST', CALCULATE, fixed, jwt);
  await compare('An OAuth token, over MCP', OVER_MCP, await admin.withKey({}), granted);
}
