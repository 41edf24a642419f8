import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tools } from './index.js';

test('a page that is gone is not saved', async () => {
  const context = { fetch: async () => new Response('', { status: 404 }) };
  assert.equal((await tools.save({ url: 'gone' }, context)).success, false);
});
