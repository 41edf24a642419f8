import type { Skillyard } from '#client';
import { automate, everydayCalls, riskyCalls, setPolicy, useCodeSkills } from './activity.js';
import { installCodeSkills, installHttpSkills } from './skills.js';

/** No step calls a tool that reaches the network, so the demo works offline and dials nothing. */
export const STEPS: [title: string, step: (admin: Skillyard) => Promise<void>][] = [
  ['Setting a policy', setPolicy],
  ['Installing HTTP skills and a secret', installHttpSkills],
  ['Making everyday calls', everydayCalls],
  ['Scheduling a reminder and a task', automate],
  ['Installing code skills', installCodeSkills],
  ['Calling them in the sandbox', useCodeSkills],
  ['Asking for things that need approval', riskyCalls],
];
