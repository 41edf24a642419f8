import type { ServerResponse } from 'node:http';
import type { Api } from './api.js';
import { until } from './until.js';
import { startUpstream, type Upstream } from './upstream.js';

/**
 * Installs the skill `effects` over a server that counts what reaches it. `effects__now` answers at once;
 * `effects__hold` answers when released. Both are CONTROLLED and take a `tag`.
 */
export async function installEffects(admin: Api, onEffect?: (count: number) => void) {
  const held = new Map<string, ServerResponse>();
  let isOpen = false;
  const upstream: Upstream = await startUpstream(({ url, body }, response) => {
    const { tag } = JSON.parse(body);
    onEffect?.(upstream.requests.length);
    if (url === '/now' || isOpen) return { tag };
    held.set(
      tag,
      response.on('close', () => held.delete(tag)),
    );
    return undefined;
  });
  const endpoints = ['now', 'hold'].map((id) => ({
    id,
    method: 'POST',
    url: `${upstream.url}/${id}`,
    description: 'Has an effect',
    params: [{ name: 'tag', type: 'string' }],
  }));
  await admin.install({
    'manifest.json': { skill_id: 'effects', description: 'Effects', max_calls_per_hour: 0, endpoints },
  });
  const tags = (): string[] => upstream.requests.map(({ body }) => JSON.parse(body).tag);
  return {
    upstream,
    held,
    tags,
    count: (tag: string) => tags().filter((seen) => seen === tag).length,
    /** Starts a call and waits until the server holds its request. */
    async start(tag: string, api = admin, options: object = {}) {
      const call = await api.call('effects__hold', { tag }, { waitMs: 0, ...options });
      await until(() => held.has(tag));
      return call;
    },
    release: (tag: string) => held.get(tag)!.end('{}'),
    releaseAll() {
      isOpen = true;
      for (const response of held.values()) response.end('{}');
    },
  };
}
