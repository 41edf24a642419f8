import { chargeTenant, runPaced } from '#platform/process';
import { asObject, hasShortHost, MAX_HOST_CHARS, measureJson, Problem } from '#shared/contracts';

const MAX_ENVELOPE_VALUES = 10_000;
/** Each report of progress repeats the token. */
const MAX_PROGRESS_TOKEN_CHARS = 1024;
/** How many times longer the SDK takes over a message than `admitMessages` does. */
const SDK_WEIGHT = 10;
/** What a small message in a batch costs. Checking it is too quick to time. */
const BATCHED_MESSAGE_MS = 0.1;
/** The SDK refuses a longer batch. */
export const MAX_BATCH_MESSAGES = 100;

/** What the SDK checks value by value: all but a tool's arguments and a client's answers. */
function toEnvelope(message: unknown): unknown {
  const { method, params } = asObject(message);
  const { inputResponses, arguments: args, ...rest } = asObject(params);
  return method === 'tools/call' ? rest : { ...rest, args };
}

/** The SDK parses each `uri` and builds an issue for each bad value, in one step, before any handler sees a request. */
function assertQuickToParse(body: unknown): void {
  const envelopes = [body].flat().map(toEnvelope);
  if (measureJson(JSON.stringify(envelopes)).values > MAX_ENVELOPE_VALUES)
    throw new Problem(
      'invalid_request',
      `Apart from a tool's arguments, a request may hold ${MAX_ENVELOPE_VALUES} values.`,
    );
  for (const { uri, _meta: meta } of envelopes.map(asObject)) {
    if (typeof uri === 'string' && !hasShortHost(uri))
      throw new Problem('invalid_request', `uri: must have a host of at most ${MAX_HOST_CHARS} characters.`);
    const { progressToken } = asObject(meta);
    if (typeof progressToken === 'string' && progressToken.length > MAX_PROGRESS_TOKEN_CHARS)
      throw new Problem(
        'invalid_request',
        `progressToken: may have ${MAX_PROGRESS_TOKEN_CHARS} characters at most.`,
      );
  }
}

/** The names in the objects that the SDK copies name by name, without checking their values. */
function listCopiedNames(message: unknown): string[][] {
  const { params, result } = asObject(message);
  const { arguments: args, inputResponses } = asObject(params);
  return [message, result, args, inputResponses].map((object) => Object.keys(asObject(object)));
}

/** The SDK's parsing cannot be timed, so this goes over the same parts first and charges the tenant for both. */
export function admitMessages(tenantId: string, body: unknown): Promise<void> {
  const work = (): void => {
    if (Array.isArray(body))
      chargeTenant(tenantId, Math.min(body.length, MAX_BATCH_MESSAGES) * BATCHED_MESSAGE_MS);
    assertQuickToParse(body);
    [body].flat().forEach(listCopiedNames);
  };
  return runPaced(tenantId, work, SDK_WEIGHT);
}
