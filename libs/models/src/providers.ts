import type { LanguageModel } from 'ai';
import type { ModelInfo } from '#contracts';

export const DEFAULT_BASE_URLS: Record<ModelInfo['provider'], string> = {
  openai: 'https://api.openai.com/v1',
  'openai-compatible': 'https://api.openai.com/v1',
  anthropic: 'https://api.anthropic.com/v1',
  gemini: 'https://generativelanguage.googleapis.com/v1beta',
};

/** `apiKey` is always given, even empty: left out, a provider would use the worker's own environment. */
export async function languageModel(
  { provider, model, baseUrl }: ModelInfo,
  apiKey: string,
  send: typeof fetch,
): Promise<LanguageModel> {
  const settings = { baseURL: baseUrl, apiKey, fetch: send };
  if (provider === 'anthropic') return (await import('@ai-sdk/anthropic')).createAnthropic(settings)(model);
  if (provider === 'gemini') return (await import('@ai-sdk/google')).createGoogle(settings)(model);
  return (await import('@ai-sdk/openai-compatible')).createOpenAICompatible({ name: 'openai', ...settings })(
    model,
  );
}
