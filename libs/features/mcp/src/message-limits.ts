import { chargeTenant, runPaced } from '#platform/process';
import { asObject, hasShortHost, MAX_HOST_CHARS, measureJson, Problem } from '#shared/contracts';

const MAX_ENVELOPE_VALUES = 10_000;
/** Each report of progress repeats the token. */
const MAX_PROGRESS_TOKEN_CHARS = 1024;
/** About what the SDK spends on a message of a batch, and on each name or value that it copies or checks. */
const MESSAGE_MS = 0.1;
const VALUE_MS = 0.002;
/** The SDK refuses a longer batch. */
export const MAX_BATCH_MESSAGES = 100;

/** What the SDK checks value by value: all but a tool's arguments and a client's answers. */
function toEnvelope(message: unknown): unknown {
  const { method, params } = asObject(message);
  const { inputResponses, arguments: args, ...rest } = asObject(params);
  return method === 'tools/call' ? rest : { ...rest, args };
}

/**
 * The SDK parses each `uri` and builds an issue for each bad value, in one step, before any handler sees a request.
 * Returns the number of values that it will check.
 */
function checkEnvelopes(messages: unknown[]): number {
  const envelopes = messages.map(toEnvelope);
  const { values } = measureJson(JSON.stringify(envelopes));
  if (values > MAX_ENVELOPE_VALUES)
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
  return values;
}

/** The SDK copies these objects name by name, without checking their values. */
function countCopiedNames(message: unknown): number {
  const { params, result } = asObject(message);
  const { arguments: args, inputResponses } = asObject(params);
  return [message, result, args, inputResponses].flatMap((object) => Object.keys(asObject(object))).length;
}

/** Checks a request, and charges its tenant beforehand for the SDK's parsing, which cannot be timed. */
export function admitMessages(tenantId: string, body: unknown): Promise<void> {
  return runPaced(tenantId, () => {
    const messages = [body].flat();
    let values = checkEnvelopes(messages);
    for (const message of messages) values += countCopiedNames(message);
    const batched = Array.isArray(body) ? Math.min(body.length, MAX_BATCH_MESSAGES) : 0;
    chargeTenant(tenantId, batched * MESSAGE_MS + values * VALUE_MS);
  });
}
