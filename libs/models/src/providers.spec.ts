import { expect, test } from '@jest/globals';
import { generateText } from 'ai';
import { DEFAULT_BASE_URLS, languageModel } from './providers.js';

test.each([
  [DEFAULT_BASE_URLS.openai, 'max_completion_tokens'],
  ['https://models.test/v1', 'max_tokens'],
])('%s is given its output limit as %s', async (baseUrl, field) => {
  let sent = {};
  const send: typeof fetch = async (_, init) => {
    sent = JSON.parse(init!.body as string);
    return Response.json({ choices: [{ message: { content: 'Hello' }, finish_reason: 'stop' }] });
  };
  const model = await languageModel({ provider: 'openai', model: 'm', baseUrl, predict: false }, '', send);
  await generateText({ model, prompt: 'Hi', maxOutputTokens: 7 });
  expect(Object.entries(sent).filter(([name]) => name.startsWith('max_'))).toEqual([[field, 7]]);
});
