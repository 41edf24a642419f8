import { Stack } from '../support/stack.js';

/** The product with its default settings, where the tests' own would flatter or burden it. */
export function startProduct(settings: Record<string, string> = {}) {
  return Stack.start({ SKILLYARD_LEARN_MS: '', SKILLYARD_EXPIRY_MS: '', ...settings });
}

/** An agent whose every call is judged by a policy with a condition. */
export async function newAgent(stack: Stack, rule: object = {}) {
  const admin = await stack.tenant();
  const rules = [
    { tool: '*', when: 'user == "blocked"', effect: 'deny' },
    { tool: 'calculate', ...rule },
  ];
  await admin.ok('PUT', '/v1/policy', { rules });
  return { admin, agent: await admin.withKey({ maxTier: 'RESTRICTED' }) };
}
