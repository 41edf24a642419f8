import { expect, test } from '@jest/globals';
import { prepareReply } from './reply-stream.js';

async function read(body: string | ReadableStream, type: string) {
  let refusal: unknown;
  const response = new Response(body, { headers: { 'content-type': type } });
  const text = await prepareReply(
    't',
    response,
    new AbortController().signal,
    (error) => (refusal = error),
  ).text();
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

test('P5: a tenant reads 8 large replies at once, and a stopped call waits no longer', async () => {
  /** Sends 2 MiB of an event that it ends only when told to. */
  function open(tenant: string) {
    const [stop, end, isRead] = [new AbortController(), Promise.withResolvers(), Promise.withResolvers()];
    const reply = { stop, end: end.resolve, read: isRead.promise, isRead: false };
    async function* send() {
      yield Buffer.from(`data: "${'a'.repeat(2 << 20)}`);
      isRead.resolve((reply.isRead = true));
      await end.promise;
      yield Buffer.from('"\n\n');
      await new Promise(() => undefined);
    }
    const response = new Response(ReadableStream.from(send()), {
      headers: { 'content-type': 'text/event-stream' },
    });
    const event = prepareReply(tenant, response, stop.signal, () => undefined)
      .body!.getReader()
      .read();
    return Object.assign(reply, { event });
  }
  const held = Array.from({ length: 8 }, () => open('t'));
  await Promise.all(held.map(({ read }) => read));
  const [stopped, next] = [open('t'), open('t')];
  await open('other').read;
  expect(await read('{}', 'application/json')).toBe('{}');
  expect([stopped.isRead, next.isRead]).toEqual([false, false]);
  stopped.stop.abort(new Error('Stopped'));
  await expect(stopped.event).rejects.toThrow('Stopped');
  held[0]!.end(undefined);
  await next.read;
  for (const { stop } of [...held, next]) stop.abort();
});

test('P5: an event has at most 250,000 lines, and a stream any number', async () => {
  async function readEvents(...lineCounts: number[]) {
    const chunks = lineCounts.flatMap((count) => [
      'data: {}\nda',
      ...Array(count / 1000).fill('ta\nda'.repeat(1000)),
      'ta\n\n',
    ]);
    return read(ReadableStream.from(chunks.map((text) => Buffer.from(text))), 'text/event-stream');
  }
  expect((await readEvents(200_000, 200_000)).match(/\{\}/g)).toHaveLength(2);
  expect(await readEvents(251_000)).toContain('over 250000 lines');
});
