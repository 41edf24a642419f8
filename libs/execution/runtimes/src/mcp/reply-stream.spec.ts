import { expect, test } from '@jest/globals';
import { prepareReply } from './reply-stream.js';

async function read(body: string, type: string) {
  let refusal: unknown;
  const response = new Response(body, { headers: { 'content-type': type } });
  const text = await prepareReply('t', response, (error) => (refusal = error)).text();
  return refusal ? String(refusal) : text;
}

test('P5: an endpoint with an over-long host never reaches the SDK', async () => {
  const event = (data: string) => `event: endpoint\ndata: ${data}\n\n`;
  const usual = event(`/messages?session=${'a'.repeat(2000)}`);
  expect(await read(usual, 'text/event-stream')).toBe(usual);
  expect(await read(event(`//${'一'.repeat(2000)}/`), 'text/event-stream')).toContain('host of over 1024');
});

test('P5: a reply holds at most 100 messages', async () => {
  const batch = (length: number) => JSON.stringify(Array.from({ length }, () => ({})));
  expect(await read(batch(100), 'application/json')).toBe(batch(100));
  expect(await read(batch(101), 'application/json')).toContain('over 100 messages');
});
