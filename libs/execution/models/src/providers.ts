import type { JSONValue, LanguageModel } from 'ai';
import { checkSecretHeader } from '#security/vault';
import { isJsonObject, asObject, MODEL_KEY_SECRET, type JsonObject, type ModelInfo } from '#shared/contracts';
import { findCutReason } from '#shared/dialects';
import { readError } from './rate-limits.js';

type Provider = ModelInfo['provider'];

/** A run's steps are stored here, so OpenAI keeps nothing, and hands its reasoning back encrypted. */
export const PROVIDER_OPTIONS: Partial<Record<Provider, Record<string, Record<string, JSONValue>>>> = {
  'openai-responses': { openai: { store: false } },
};

const OPENAI_HOSTS = /(^|\.)api\.openai\.com$/;
const AZURE_HOSTS =
  /\.((openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)|api\.cognitive\.microsoft\.com)$/;

/** OpenAI's reasoning models refuse `max_tokens`, which is the only name that many compatible servers know. */
function withOpenAiLimit({ max_tokens, ...body }: JsonObject): JsonObject {
  return { ...body, max_completion_tokens: max_tokens };
}

/** A JSON merge patch (RFC 7396): objects merge, null removes, and anything else replaces. */
function mergeOptions(body: JsonObject, options: JsonObject): JsonObject {
  const changes = Object.entries(options).map(([name, value]): [string, unknown] => [
    name,
    isJsonObject(value) ? mergeOptions(asObject(body[name]), value) : (value ?? undefined),
  ]);
  return { ...body, ...Object.fromEntries(changes) };
}

/** A reply of the Responses API, with the fields that the SDK reads. */
async function adaptResponse(response: Response): Promise<Response> {
  const reply = asObject(
    await response
      .clone()
      .json()
      .catch(() => undefined),
  );
  if (!Array.isArray(reply.output)) return response;
  // llama.cpp gives a function call no `id`, and the SDK refuses the reply for that.
  const output = reply.output.map(asObject).map((item): JsonObject => ({ id: item.call_id, ...item }));
  // The SDK reads no `status`, so it takes a reply with no reason for a finished one.
  const status =
    findCutReason(reply.status) ?? (output.at(-1)?.status === 'incomplete' ? 'incomplete' : undefined);
  const reason = asObject(reply.incomplete_details).reason ?? status;
  return Response.json({ ...reply, output, incomplete_details: reason ? { reason } : null }, response);
}

/** Adds to the SDK's requests what the tenant's settings ask for and the SDK has no place for. */
function adaptRequests(
  { provider, baseUrl, options = {} }: ModelInfo,
  apiKey: string,
  send: typeof fetch,
): typeof fetch {
  const { hostname, searchParams } = new URL(baseUrl);
  return async (address, init = {}) => {
    const url = new URL(address);
    for (const [name, value] of searchParams) url.searchParams.set(name, value);
    const headers = new Headers(init.headers);
    // Azure's deployment addresses take a key only in this header.
    if (AZURE_HOSTS.test(hostname) && apiKey) headers.set('api-key', apiKey);
    const post = (body: JsonObject): Promise<Response> =>
      send(url, { ...init, headers, body: JSON.stringify(body) });

    const body = mergeOptions(JSON.parse(init.body as string) as JsonObject, options);
    const response = await post(body);
    if (provider === 'openai-responses') return adaptResponse(response);
    if (response.status !== 400 || !body.tools || 'reasoning_effort' in options) return response;
    // GPT-5.6 and later reason by default, and then refuse tools on Chat Completions.
    const { param } = readError(await response.clone().text());
    return param === 'reasoning_effort' ? post({ ...body, reasoning_effort: 'none' }) : response;
  };
}

/** Refuses a key that cannot go in the provider's header. */
export function checkApiKey(provider: Provider, apiKey: string): void {
  checkSecretHeader(MODEL_KEY_SECRET, provider.startsWith('openai') ? `Bearer ${apiKey}` : apiKey);
}

/** `apiKey` is always given, even empty: left out, a provider would use the worker's own environment. */
export async function languageModel(
  info: ModelInfo,
  apiKey: string,
  send: typeof fetch,
): Promise<LanguageModel> {
  const { provider, model } = info;
  checkApiKey(provider, apiKey);
  const { origin, hostname, pathname } = new URL(info.baseUrl);
  const settings = { baseURL: origin + pathname, apiKey, fetch: adaptRequests(info, apiKey, send) };
  if (provider === 'anthropic') return (await import('@ai-sdk/anthropic')).createAnthropic(settings)(model);
  if (provider === 'gemini') return (await import('@ai-sdk/google')).createGoogle(settings)(model);
  if (provider === 'openai-responses')
    return (await import('@ai-sdk/openai')).createOpenAI(settings).responses(model);
  const isOpenAi = OPENAI_HOSTS.test(hostname) || AZURE_HOSTS.test(hostname);
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({
    name: 'openai',
    transformRequestBody: isOpenAi ? withOpenAiLimit : undefined,
    ...settings,
  })(model);
}
