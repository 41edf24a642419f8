import { setTimeout as sleep } from 'node:timers/promises';
import type { Skillyard } from '#shared/sdk';

const DELIVERY_CHECKS = 20;
const CHECK_MS = 250;

export async function runAgents(admin: Skillyard, modelUrl: string): Promise<void> {
  await admin.put('/v1/model', {
    body: { provider: 'openai-compatible', model: 'demo-script', baseUrl: modelUrl, predict: false },
  });
  try {
    const name = 'bookkeeper';
    await admin.call('agent_manager', {
      action: 'create',
      name,
      description: 'Works out totals and tax.',
      identity_prompt: 'Use calculate for every figure.',
      tools: ['calculate'],
    });
    const { error } = await admin.call('run_agent', {
      prompt: 'Add up the units sold: 120 + 135 + 180 + 165',
    });
    if (error) throw new Error(error.message);
    await admin.call('agent_manager', { action: 'message', name, message: 'Add 21% tax: 600 * 1.21' });
  } finally {
    await admin.delete('/v1/model');
  }
}

export async function addWebhook(admin: Skillyard, modelUrl: string): Promise<void> {
  await admin.post('/v1/webhooks', {
    body: { url: `${modelUrl}/demo`, types: ['approval.requested'] },
  });
}

/** Waits for the webhook deliveries, since the server that receives them ends with the demo. */
export async function awaitDeliveries(admin: Skillyard): Promise<void> {
  for (let check = 0; check < DELIVERY_CHECKS; check++) {
    await sleep(CHECK_MS);
    if ((await admin.list('/v1/webhooks')).every(({ pending }) => pending === 0)) return;
  }
}
