import type { Skillyard } from '#shared/sdk';
import { createSchedules, makeEverydayCalls, makeRiskyCalls, setPolicy, useCodeSkills } from './activity.js';
import { addWebhook, awaitDeliveries, runAgents } from './agents.js';
import { installCodeSkills, installHttpSkills } from './skills.js';

/** Nothing is dialled but the stand-in, so the demo works offline. */
export const STEPS: [title: string, step: (admin: Skillyard, modelUrl: string) => Promise<void>][] = [
  ['Setting a policy', setPolicy],
  ['Installing HTTP skills and a secret', installHttpSkills],
  ['Making everyday calls', makeEverydayCalls],
  ['Scheduling a reminder and a task', createSchedules],
  ['Installing code skills', installCodeSkills],
  ['Calling them in the sandbox', useCodeSkills],
  ['Adding a webhook', addWebhook],
  ['Asking for things that need approval', makeRiskyCalls],
  ['Running agents on a scripted model', runAgents],
  ['Delivering events', awaitDeliveries],
];
