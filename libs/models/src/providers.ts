import type { LanguageModel } from 'ai';
import type { JsonObject, ModelInfo } from '#contracts';

export const DEFAULT_BASE_URLS: Record<ModelInfo['provider'], string> = {
  openai: 'https://api.openai.com/v1',
  'openai-compatible': 'https://api.openai.com/v1',
  anthropic: 'https://api.anthropic.com/v1',
  gemini: 'https://generativelanguage.googleapis.com/v1beta',
};

/** OpenAI's reasoning models refuse `max_tokens`, which is the only name that many compatible servers know. */
const OPENAI_HOSTS = /(^|\.)(api\.openai\.com|openai\.azure\.com)$/;

function withOpenAiLimit({ max_tokens, ...body }: JsonObject): JsonObject {
  return { ...body, max_completion_tokens: max_tokens };
}

/** `apiKey` is always given, even empty: left out, a provider would use the worker's own environment. */
export async function languageModel(
  { provider, model, baseUrl }: ModelInfo,
  apiKey: string,
  send: typeof fetch,
): Promise<LanguageModel> {
  const settings = { baseURL: baseUrl, apiKey, fetch: send };
  if (provider === 'anthropic') return (await import('@ai-sdk/anthropic')).createAnthropic(settings)(model);
  if (provider === 'gemini') return (await import('@ai-sdk/google')).createGoogle(settings)(model);
  const transformRequestBody = OPENAI_HOSTS.test(new URL(baseUrl).hostname) ? withOpenAiLimit : undefined;
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({ name: 'openai', transformRequestBody, ...settings })(model);
}
