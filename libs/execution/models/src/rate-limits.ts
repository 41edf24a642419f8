import { asArray, asObject, type JsonObject } from '#shared/contracts';

const TOO_MANY_REQUESTS = 429;
const UNAVAILABLE = 503;
/** Anthropic's own status. */
const OVERLOADED = 529;

export class RateLimitError extends Error {
  constructor(
    message: string,
    /** The wait that the provider asked for, or 0. */
    readonly waitMs: number,
  ) {
    super(message);
  }
}

/** The `error` of a provider's refusal. Gemini's compatible API wraps it in a list. */
export function readError(body: string): JsonObject {
  try {
    return asObject(asObject([JSON.parse(body) as unknown].flat()[0]).error);
  } catch {
    return {};
  }
}

/** OpenAI and Azure give milliseconds, others seconds or a date, and Gemini a `RetryInfo` in the body. */
function readWaitMs(headers: Headers, error: JsonObject): number {
  const retryAfter = headers.get('retry-after') ?? '';
  const waits = [
    Number(headers.get('retry-after-ms')),
    /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now(),
    ...asArray(error.details).map((detail) => Number.parseFloat(String(asObject(detail).retryDelay)) * 1000),
  ];
  return Math.ceil(waits.find((ms) => ms > 0) ?? 0);
}

/** The refusal that a reply stands for, if waiting will lift it. OpenAI also answers 429 for an empty account. */
export function findRateLimit({ status, headers }: Response, body: string): RateLimitError | undefined {
  if (![TOO_MANY_REQUESTS, UNAVAILABLE, OVERLOADED].includes(status)) return undefined;
  const error = readError(body);
  const waitMs = readWaitMs(headers, error);
  if ([error.code, error.type].includes('insufficient_quota') || (status === UNAVAILABLE && !waitMs))
    return undefined;
  return new RateLimitError(typeof error.message === 'string' ? error.message : `HTTP ${status}`, waitMs);
}
