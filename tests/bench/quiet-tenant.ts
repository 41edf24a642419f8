// A tenant that calls `echo` until told to stop. It has its own process, so the load generator's pauses are not counted.
import { setTimeout as sleep } from 'node:timers/promises';
import { Api } from '../support/api.js';

const api = new Api(process.argv[2]!, process.argv[3]);
const state = { isRunning: true, slowestMs: 0, failures: 0 };
process.once('message', () => (state.isRunning = false));
await api.call('echo', { message: 'warm' });
process.send!('ready');
while (state.isRunning) {
  const start = performance.now();
  const { body } = await api.send('POST', '/v1/calls', { tool: 'echo', args: { message: 'quiet' } });
  state.slowestMs = Math.max(state.slowestMs, performance.now() - start);
  if (body.status !== 'succeeded') state.failures++;
  await sleep(25);
}
process.send!(state, () => process.exit());
