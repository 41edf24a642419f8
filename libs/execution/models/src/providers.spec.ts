import { expect, test } from '@jest/globals';
import { generateText, jsonSchema } from 'ai';
import { DEFAULT_BASE_URLS } from '#shared/contracts';
import { languageModel } from './providers.js';

const hello = () => Response.json({ choices: [{ message: { content: 'Hello' }, finish_reason: 'stop' }] });

async function ask(settings: object, answer: (body: any) => Response = hello) {
  const sent: { url: string; headers: Headers; body: any }[] = [];
  const send: typeof fetch = async (url, init) => {
    sent.push({
      url: String(url),
      headers: new Headers(init!.headers),
      body: JSON.parse(init!.body as string),
    });
    return answer(sent.at(-1)!.body);
  };
  const info = { provider: 'openai' as const, model: 'm', baseUrl: DEFAULT_BASE_URLS.openai, predict: false };
  const model = await languageModel({ ...info, ...settings }, 'key', send);
  const tools = { t: { inputSchema: jsonSchema({ type: 'object' }) } };
  await generateText({ model, prompt: 'Hi', tools, maxOutputTokens: 7 });
  return sent;
}

test.each([
  [DEFAULT_BASE_URLS.openai, 'max_completion_tokens'],
  ['https://a.openai.azure.com/openai/v1', 'max_completion_tokens'],
  ['https://a.cognitiveservices.azure.com/openai/v1', 'max_completion_tokens'],
  ['https://a.services.ai.azure.com/openai/v1', 'max_completion_tokens'],
  ['https://models.test/v1', 'max_tokens'],
])('%s is given its output limit as %s', async (baseUrl, field) => {
  const [{ body }] = (await ask({ baseUrl })) as [any];
  expect(Object.entries(body).filter(([name]) => name.startsWith('max_'))).toEqual([[field, 7]]);
});

test("an Azure deployment's address keeps its api-version, and gets the key as api-key", async () => {
  const deployment = 'https://a.openai.azure.com/openai/deployments/d';
  const [{ url, headers }] = (await ask({ baseUrl: `${deployment}?api-version=1` })) as [any];
  expect([url, headers.get('api-key')]).toEqual([`${deployment}/chat/completions?api-version=1`, 'key']);
});

test('options merge into objects, and null removes a field', async () => {
  const options = { generationConfig: { thinkingConfig: { thinkingLevel: 'low' } }, toolConfig: null };
  const reply = () => Response.json({ candidates: [{ content: { parts: [{ text: 'Hello' }] } }] });
  const [{ body }] = (await ask({ provider: 'gemini', options }, reply)) as [any];
  expect(body.generationConfig).toEqual({ maxOutputTokens: 7, ...options.generationConfig });
  expect(body).not.toHaveProperty('toolConfig');
});

test('a model that refuses tools while it reasons is asked not to, unless the options set the effort', async () => {
  const error = { message: 'Use /v1/responses.', param: 'reasoning_effort' };
  const strict = (body: any) =>
    body.reasoning_effort === 'none' ? hello() : Response.json({ error }, { status: 400 });
  expect((await ask({}, strict)).map(({ body }) => body.reasoning_effort)).toEqual([undefined, 'none']);
  await expect(ask({ options: { reasoning_effort: 'high' } }, strict)).rejects.toThrow(error.message);
});
